#include "bisect_findings.hpp"

#include <fmt/core.h>

#include "pgoloop/engine/project_files.hpp"

namespace pgoloop::workflows {

void Findings::blame(const Culprit& culprit) {
  blame({.each = {{0}}}, [&](std::size_t) { return culprit; });
}

void Findings::blame(const Causes& causes, const std::function<Culprit(std::size_t)>& culprit_at) {
  bisection_.culprits.resize(kept_);
  for (std::size_t i = 0; i < causes.each.size(); ++i) {
    for (const std::size_t change : causes.each[i])
      bisection_.culprits.emplace_back(culprit_at(change)).cause = next_cause_ + i;
  }
}

void Findings::keep(Fix undoing, bool is_joint) {
  kept_ = bisection_.culprits.size();
  if (kept_ > 0) next_cause_ = bisection_.culprits.back().cause + (is_joint ? 0 : 1);
  undoing_ = std::move(undoing);
}

void Findings::offer(Fix fix, const Variant& mended, const std::string& content) {
  const Try result = trials_.judge(mended, "the fix", Care::Twice);
  if (result.verdict != TryVerdict::Good) return;
  if (fix.kind != FixKind::Setting) {
    const fs::path& project = comparer_.workspace().project;
    const fs::path file = folder_ / (fix.kind == FixKind::Replay ? "fix.replay" : "fix.profdata");
    fix.file = project / file;
    fs::create_directories(project / folder_);
    replace_file(*fix.file, content);
    engine::record_own_file(comparer_.store(), project, *fix.file);
    fix.set.insert(fix.set.begin(), fmt::format("patch.{}={}", name_of(fix.kind), Document::of(file).text()));
  }
  append(fix.set, undoing_.set);
  append(fix.unset, undoing_.unset);
  fix.speed = result.speed;
  bisection_.fix = fix;
}

}  // namespace pgoloop::workflows
