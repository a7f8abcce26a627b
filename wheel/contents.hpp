// What is in a wheel, read in one pass and in bounded memory.
#pragma once

#include "base/files.hpp"
#include "base/text.hpp"
#include "core/pep/names.hpp"
#include "wheel/binary/binary.hpp"

namespace wheelyard {

struct WheelContents {
  WheelName name;        // from the file's name, so its version may have a local part that METADATA lacks
  std::string metadata;  // the METADATA file
  std::string requires_python;
  Strings requires_dist;

  std::vector<Binary> binaries;
  Version version;   // from METADATA
  std::string stem;  // the NAME-VERSION of its .dist-info and .data folders
  std::int64_t file_count = 0;

  bool links_torch() const;
  // The targets of its own device code: that of NVIDIA's libraries, if it bundles any, does not count.
  std::vector<Gpu> gpus() const;
};

// Throws InputError, naming the file and the fault, unless archive, RECORD, name and metadata agree.
// Binaries are unpacked one at a time into a temporary folder under `scratch`.
WheelContents read_wheel_contents(const Path& wheel,
                                  const Path& scratch = std::filesystem::temp_directory_path());

// The file's name, which may have "%2B" for "+", and a second "+" in its version. Throws InputError.
WheelName wheel_name_of(const Path& wheel);

}  // namespace wheelyard
