# One libFuzzer program per parser, as build/fuzz/tests/fuzz/NAME_fuzzer. scripts/fuzz builds and runs them.
file(GLOB parsers CONFIGURE_DEPENDS ../../base/*.cpp ../../core/pep/*.cpp ../../core/torch/*.cpp ../../core/matrix/*.cpp
     ../../core/plan/*.cpp ../../builder/sandbox/docker_stream.cpp ../../wheel/binary/fatbin.cpp
     ../../resolver/guess/guess.cpp ../../server/http/conditional.cpp)
list(FILTER parsers EXCLUDE REGEX "/base/(assets|http_client|log|process)[.]cpp$")
add_library(parsers STATIC ${parsers} ${PROJECT_BINARY_DIR}/asset_table.cpp entry.cpp)
target_link_libraries(parsers PUBLIC fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::RE2
                                     PkgConfig::YAML)
# Functions that no target calls are dropped, and with them the need for the rest of the program.
target_compile_options(parsers PRIVATE -ffunction-sections)
target_link_options(parsers INTERFACE -fsanitize=fuzzer LINKER:--gc-sections)

add_custom_target(fuzzers)
foreach(name device_code docker_stream guess matrix range version wheel_name)
  add_executable(${name}_fuzzer ${name}.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE parsers)
  add_dependencies(fuzzers ${name}_fuzzer)
endforeach()
