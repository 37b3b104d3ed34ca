#include "input.hpp"
#include "module_remarks.hpp"

void pgoloop::fuzz(std::string_view input) {
  inlining::ModuleRemarks module = inlining::parse_remarks(as_file(input));
  name_inliners(module, input.size() % 2 == 0);
  for (const inlining::Remark& remark : module.remarks) {
    require(remark.inliner && std::max(remark.caller, remark.callee) < module.texts.size());
    for (const inlining::RemarkFrame& frame : module.chain_of(remark))
      require(frame.function < module.texts.size());
  }
}
