#include "first_lines.hpp"

namespace pgoloop::inlining {

void FirstLines::add(const std::vector<FunctionHead>& heads) {
  for (const FunctionHead& head : heads)
    from_bitcode_[combine(head.file, head.brace_line, 0, head.name)] = head.name_line;
}

void FirstLines::correct(ModuleRemarks& module) {
  std::vector<NameKey> names;
  std::vector<std::uint64_t> files;
  for (const std::string& text : module.texts) {
    names.push_back(key_of_name(text));
    files.push_back(key_of_text(text));
  }
  for (const Remark& remark : module.remarks) {
    if (remark.frame_count != 1) continue;
    const SourcePlace& brace = remark.caller_start;
    from_chains_[combine(files[brace.file], brace.line)] =
        remark.call.line - module.chain_of(remark).front().line;
  }

  const auto move_to_name = [&](TextId function, SourcePlace& start) {
    if (start.line == 0) return;
    const auto read = from_bitcode_.find(combine(files[start.file], start.line, 0, names[function]));
    if (read != from_bitcode_.end()) {
      start.line = read->second;
    } else if (const auto inferred = from_chains_.find(combine(files[start.file], start.line));
               inferred != from_chains_.end()) {
      start.line = inferred->second;
    }
  };
  for (Remark& remark : module.remarks) {
    move_to_name(remark.caller, remark.caller_start);
    move_to_name(remark.callee, remark.callee_start);
  }
}

}  // namespace pgoloop::inlining
