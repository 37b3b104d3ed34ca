#include "pgoloop/support/installation.hpp"

#include "pgoloop/support/error.hpp"

namespace pgoloop {
namespace {

// Beside the program in the build directory; where Meson put it once installed.
fs::path locate(const fs::path& installed) {
  const fs::path here = own_program().parent_path();
  if (fs::exists(here / "pgoloop-shim")) return here / installed.filename();
  fs::path moved = (here / installed.lexically_relative(PGOLOOP_BINDIR)).lexically_normal();
  if (!fs::exists(moved))
    throw failure("part of pgoloop is missing: " + moved.string(), "install it again with 'meson install'");
  return moved;
}

}  // namespace

fs::path own_program() {
  return fs::read_symlink("/proc/self/exe");
}

fs::path shim_program() {
  return locate(PGOLOOP_SHIM);
}

fs::path observer_library() {
  return locate(fs::path(PGOLOOP_SHIM).replace_filename("pgoloop-observer.so"));
}

fs::path write_marker_library() {
  return observer_library().replace_filename("pgoloop-write-marker.so");
}

fs::path count_guard_library() {
  return observer_library().replace_filename("libpgoloop-counts.a");
}

fs::path recipe_directory() {
  return locate(PGOLOOP_RECIPES);
}

fs::path page_directory() {
  return locate(PGOLOOP_PAGES);
}

}  // namespace pgoloop
