#include "spelling.hpp"

namespace pgoloop::shim {
namespace {

std::string without_trailing_dot(const fs::path& path) {
  return path.filename() == "." || !path.has_filename() ? path.parent_path() : path;
}

// Folding "link/.." by its letters could name another directory.
bool climbs_after_descending(const fs::path& path) {
  bool descended = false;
  for (const fs::path& part : path) {
    if (part == ".." && descended) return true;
    descended |= part != ".." && part != ".";
  }
  return false;
}

}  // namespace

Spelling::Spelling(const TreeLayout& tree, const ShimConfig& config, const fs::path& directory)
    : tree_(tree.root),
      project_(config.project),
      checkout_(config.checkout),
      file_macro_root_(config.file_macro_root),
      directory_(directory) {
  if (relative_inside(directory, tree_)) up_to_tree_ = tree_.lexically_relative(directory);
}

std::string Spelling::of(const std::string& path) const {
  if (up_to_tree_.empty() || path.starts_with('=') || path == "-") return path;
  const fs::path joined = directory_ / path;
  std::error_code unresolved;
  const fs::path absolute = climbs_after_descending(path)
                                ? fs::weakly_canonical(joined.parent_path(), unresolved) / joined.filename()
                                : joined;
  if (unresolved) return path;
  const fs::path normal = absolute.lexically_normal();
  if (const auto inside = relative_inside(normal, tree_)) return without_trailing_dot(up_to_tree_ / *inside);
  if (project_.empty() || !relative_inside(normal, checkout_)) return path;
  return without_trailing_dot(up_to_tree_ / "source" / normal.lexically_relative(project_));
}

std::string Spelling::in_place(const std::string& path) const {
  // The last link stays, since headers are looked for beside it.
  const fs::path joined = directory_ / path;
  return climbs_after_descending(path) ? fs::weakly_canonical(joined.parent_path()) / joined.filename()
                                       : joined.lexically_normal();
}

Strings Spelling::prefix_maps() const {
  Strings flags = {"-ffile-compilation-dir=."};
  // The last map that matches wins, so the more specific ones come later.
  const auto map = [&](const fs::path& from, const fs::path& absolute) {
    if (from.empty() || contains(from.string(), "=")) return;
    if (file_macro_root_.empty()) {
      flags.push_back("-ffile-prefix-map=" + from.string() + "/=");
    } else {
      flags.push_back("-fdebug-prefix-map=" + from.string() + "/=");
      flags.push_back("-fmacro-prefix-map=" + from.string() + "/=" + absolute.string() + "/");
    }
  };
  map(project_, file_macro_root_);
  for (const fs::path& root : {tree_, up_to_tree_}) {
    if (root.empty()) continue;
    map(root, tree_);
    map(root / "source", file_macro_root_);
  }
  return flags;
}

Strings Spelling::linker_flag(const std::string& flag) const {
  constexpr std::string_view stand_in = "\x01";
  std::string guarded = flag;
  for (const std::string& root : {tree_.string(), project_.string()}) {
    if (contains(root, ",")) guarded = replace_all(guarded, root, replace_all(root, ",", stand_in));
  }
  if (guarded == flag) return {flag};
  Strings flags;
  for (const std::string& part : split(guarded.substr(4), ',')) {
    append(flags, {"-Xlinker", replace_all(part, stand_in, ",")});
  }
  return flags;
}

}  // namespace pgoloop::shim
