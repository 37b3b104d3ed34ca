#include "pgoloop/reference/differences.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "causes.hpp"
#include "generated_text.hpp"
#include "pgoloop/support/hash.hpp"
#include "pgoloop/support/patterns.hpp"

namespace pgoloop::reference {
namespace {

constexpr std::size_t max_shown_columns = 100;

// What compilers, linkers and build systems keep for themselves.
bool is_working_file(const fs::path& file) {
  static const Strings patterns = split(
      "CMakeFiles meson-private meson-logs autom4te.cache __pycache__ .git .deps .ninja_* *.d *.dwo *_dwo "
      "*.su *.gcno *.gcda *.profraw *.opt.yaml *.lto.* *.thinlto.* llvmcache* *.time-trace *.runfiles _objs "
      "_solib_*",
      ' ');
  return is_covered_by(patterns, file);
}

bool is_generated_code(const fs::path& file) {
  static const Strings patterns = split("*.[chCHsS] *.[ch]pp *.[ch]xx *.cc *.hh *.inc *.inl *.def", ' ');
  return matches_any(patterns, file);
}

Strings lines_of(const fs::path& file) {
  Strings lines;
  for_each_line(file, [&](std::string_view line) { lines.emplace_back(line); });
  return lines;
}

std::string shown_line(const Strings& lines, std::size_t at) {
  return at < lines.size() ? "'" + printable(trim(lines[at]).substr(0, max_shown_columns)) + "'" : "missing";
}

// From the root of the tree, by their names without volatile parts.
std::map<std::string, fs::path> files_made(const BuiltTree& built) {
  std::map<std::string, fs::path> files;
  for (const std::string& file : read_inventory(built.tree)) {
    if (is_working_file(file)) continue;
    // Of names that are alike, each must still have its own entry.
    std::string name = without_volatile_parts(file);
    if (files.contains(name)) name = file;
    files[name] = file;
  }
  return files;
}

Strings names_of_files(const BuiltTree& built) {
  Strings names;
  for (const auto& [name, file] : files_made(built)) names.push_back(name);
  return names;
}

class FileComparison {
 public:
  explicit FileComparison(const Sides& sides) : sides_(sides) {}

  std::size_t count() const { return reference_.size(); }

  std::vector<Difference> differences() const {
    std::vector<Difference> found;
    const bool names_vary =
        sides_.again && varies_alike(names_of_files(sides_.reference), names_of_files(*sides_.again),
                                     names_of_files(sides_.optimized));
    std::set<fs::path> on_both_sides;
    for (const auto& [name, file] : reference_) {
      // A file of the project's own is in both copies, although only one build may have written it.
      if (exists_in(sides_.optimized, file)) on_both_sides.insert(file);
      if (!optimized_.contains(name) && !on_both_sides.contains(file) && !names_vary)
        found.push_back(of_file(file, "the optimized build lacks {}, which the project's own build makes"));
    }
    for (const auto& [name, file] : optimized_) {
      if (exists_in(sides_.reference, file)) on_both_sides.insert(file);
      if (!reference_.contains(name) && !on_both_sides.contains(file) && !names_vary)
        found.push_back(of_file(file, "the optimized build made {}, which the project's own build does not"));
    }
    for (const fs::path& file : on_both_sides) {
      if (const auto difference = in_content(file)) found.push_back(*difference);
    }
    return found;
  }

 private:
  static bool exists_in(const BuiltTree& built, const fs::path& file) {
    return fs::exists(fs::symlink_status(built.tree.root / file));
  }

  fs::path shown(const fs::path& file) const {
    const fs::path whole = sides_.reference.tree.root / file;
    return relative_inside(whole, sides_.reference.directory).value_or(file);
  }

  Difference of_file(const fs::path& file, fmt::format_string<std::string> finding) const {
    return {DifferenceKind::File, shown(file), shown(file),
            fmt::format(finding, printable(shown(file).string()))};
  }

  // A tool that cannot read bitcode often writes nothing, and the build goes on.
  bool became_empty(const fs::path& file) const {
    const auto is_empty_in = [&](const BuiltTree& built) {
      return fs::is_regular_file(built.tree.root / file) && fs::is_empty(built.tree.root / file);
    };
    return is_empty_in(sides_.optimized) && !is_empty_in(sides_.reference) &&
           !(sides_.again && is_empty_in(*sides_.again)) && !matches_any({"*.log", "*.err"}, file);
  }

  std::optional<Difference> in_content(const fs::path& file) const {
    if (became_empty(file))
      return of_file(file, "the optimized build left {} empty, which the project's own build does not");
    const fs::path before = sides_.reference.tree.root / file;
    const fs::path after = sides_.optimized.tree.root / file;
    if (!is_generated_code(file) || !fs::is_regular_file(before) || !fs::is_regular_file(after))
      return std::nullopt;
    if (hash_file(before) == hash_file(after)) return std::nullopt;
    const Strings reference = lines_of(before);
    const Strings optimized = lines_of(after);
    const std::optional<std::size_t> line = first_real_difference(reference, optimized);
    if (!line) return std::nullopt;
    if (sides_.again && fs::is_regular_file(sides_.again->tree.root / file)) {
      const Strings again = lines_of(sides_.again->tree.root / file);
      if (is_explained(reference, again, optimized, sides_.reference_is_old)) return std::nullopt;
    }
    return Difference{
        DifferenceKind::Header, shown(file), shown(file),
        fmt::format(
            "the optimized build generated another {}: line {} is {}, and {} in the project's own build",
            printable(shown(file).string()), *line + 1, shown_line(optimized, *line),
            shown_line(reference, *line))};
  }

  const Sides& sides_;
  std::map<std::string, fs::path> reference_ = files_made(sides_.reference);
  std::map<std::string, fs::path> optimized_ = files_made(sides_.optimized);
};

}  // namespace

Strings read_inventory(const shim::TreeLayout& tree) {
  return split(read_file(tree.inventory()), '\0');
}

Verification compare_builds(const Sides& sides) {
  const FileComparison files(sides);
  Verification verification{
      .files = files.count(), .outputs = sides.outputs.size(), .differences = files.differences()};
  Causes causes(sides);
  for (const Difference& difference : flag_differences(sides)) verification.differences.push_back(difference);
  for (const fs::path& output : sides.outputs) {
    const fs::path optimized = sides.optimized.directory / output;
    if (!fs::exists(optimized)) continue;
    for (Difference& difference :
         interface_differences(output, read_interface(sides.reference.directory / output),
                               read_interface(optimized), causes.facts_of(output)))
      verification.differences.push_back(std::move(difference));
  }
  for (Difference& difference : verification.differences) causes.explain(difference);
  return verification;
}

}  // namespace pgoloop::reference
