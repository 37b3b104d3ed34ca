#include "first_lines.hpp"

namespace pgoloop::inlining {

void FirstLines::add(const std::vector<FunctionHead>& heads) {
  for (const FunctionHead& head : heads) name_lines_[combine(head.name, head.brace_line)] = head.name_line;
}

void FirstLines::correct(ModuleRemarks& module) {
  std::vector<NameKey> names;
  for (const std::string& text : module.texts) names.push_back(key_of_name(text));
  for (const Remark& remark : module.remarks) {
    if (remark.frame_count != 1) continue;
    const int name_line = remark.call.line - module.chain_of(remark).front().line;
    if (name_line != remark.caller_start.line)
      name_lines_.try_emplace(combine(names[remark.caller], remark.caller_start.line), name_line);
  }
  if (name_lines_.empty()) return;

  const auto move_to_name = [&](TextId function, SourcePlace& start) {
    const auto found = name_lines_.find(combine(names[function], start.line));
    if (found != name_lines_.end()) start.line = found->second;
  };
  for (Remark& remark : module.remarks) {
    move_to_name(remark.caller, remark.caller_start);
    move_to_name(remark.callee, remark.callee_start);
  }
}

}  // namespace pgoloop::inlining
