#include "pgoloop/audit/audit.hpp"

#include "expansion.hpp"
#include "link_inputs.hpp"

namespace pgoloop::audit {

Findings audit(const std::vector<shim::CommandRecord>& commands) {
  Findings findings;
  Expander expander;
  LinkTracer tracer(commands);
  std::map<fs::path, Unprofiled> unprofiled;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    findings.compiles += commands[i].kind == shim::CommandKind::Compile ? 1 : 0;
    if (commands[i].kind != shim::CommandKind::Link) continue;
    ++findings.links;
    for (const auto& [file, objects] : tracer.trace(i, expander.link(commands[i])).unknown) {
      unprofiled.try_emplace(file, file, objects).first->second.links.push_back(commands[i].output);
    }
  }
  for (auto& [file, entry] : unprofiled) findings.unprofiled.push_back(std::move(entry));
  return findings;
}

}  // namespace pgoloop::audit
