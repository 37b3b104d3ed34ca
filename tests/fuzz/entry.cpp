#include "input.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  try {
    pgoloop::fuzz({reinterpret_cast<const char*>(bytes), size});
  } catch (const pgoloop::Error& error) {
    if (error.status() != pgoloop::ExitStatus::BadInput) throw;
  }
  return 0;
}
