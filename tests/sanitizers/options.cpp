// Linked into every program of a sanitizer build. Each report goes to a file in REPORTS, whatever
// environment a test gave the process and whoever reads its output.
#ifndef REPORTS
#define REPORTS "."
#endif

// NOLINTBEGIN(readability-identifier-naming): the sanitizers' names
extern "C" {

const char* __asan_default_options() {
  return "log_path='" REPORTS "/asan' detect_stack_use_after_return=1 strict_init_order=1";
}

const char* __ubsan_default_options() {
  return "log_path='" REPORTS "/ubsan' print_stacktrace=1";
}

const char* __tsan_default_options() {
  return "log_path='" REPORTS "/tsan' second_deadlock_stack=1 atexit_sleep_ms=0";
}

// glibc guards its time zone with a private lock, which TSan cannot see. The name comes from libc6-dbg.
const char* __tsan_default_suppressions() {
  return "race:tzset_internal";
}
}
// NOLINTEND(readability-identifier-naming)
