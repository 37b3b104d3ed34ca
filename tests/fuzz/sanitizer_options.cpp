// LLVM's headers poison its allocator's memory, which its prebuilt libraries then use unawares.
// NOLINTNEXTLINE(clang-diagnostic-reserved-identifier,readability-identifier-naming)
extern "C" const char* __asan_default_options() {
  return "allow_user_poisoning=0";
}
