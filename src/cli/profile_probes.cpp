#include "profile_probes.hpp"

#include <fmt/core.h>

#include <cmath>

#include "pgoloop/profile/probes.hpp"
#include "pgoloop/workflows/naming.hpp"

namespace pgoloop::cli {

Outcome show_probes(const std::string& generation_name, std::size_t top, const Globals& globals) {
  const char* hint =
      "--probes reads the objects of a generation that was built with a probe profile, as by csspgo";
  const auto source = workflows::file_or_generation(globals, generation_name, "profile file");
  if (std::holds_alternative<fs::path>(source)) throw bad_input(generation_name + " is a file", hint);
  const store::GenerationProducts& products = std::get<store::Generation>(source).products;
  const store::Store store(globals.store, store::Purpose::Read);
  if (!products.build_stage || !products.profile || products.profile->kind != ProfileKind::Probe) {
    throw bad_input(fmt::format("generation {} has no build from a probe profile", generation_name), hint);
  }
  std::vector<fs::path> objects;
  for (const store::CommandRow& command : commands_of(store, *products.build_stage)) {
    if (command.kind == "compile") objects.emplace_back(command.output);
  }
  std::vector<Document> probes;
  std::vector<Strings> rows = {{"COUNT", "PROBE", "INSIDE", "COPIES (FACTOR: COUNT)", ""}};
  for (const profile::DuplicatedProbe& probe : profile::duplicated_probes(
           {store.checked_object(products.profile->hash), ProfileKind::Probe}, objects)) {
    if (probes.size() == top) break;
    std::vector<Document> copies;
    Strings shown;
    for (const double factor : probe.factors) {
      const auto prorated = std::llround(factor * static_cast<double>(probe.count));
      copies.push_back({{"factor", factor}, {"count", prorated}});
      shown.push_back(fmt::format("{:.2f}: {}", factor, prorated));
    }
    const bool flagged = !probe.adds_up() && !probe.is_unrolled();
    probes.push_back({{"function", probe.function},
                      {"probe", probe.id},
                      {"inside", probe.inside},
                      {"count", probe.count},
                      {"copies", copies},
                      {"flagged", flagged}});
    std::string remark = probe.is_unrolled() ? "unrolled" : "";
    if (flagged) remark = "DO NOT ADD UP";
    rows.push_back({std::to_string(probe.count),
                    fmt::format("{}:{}", profile::display_name(probe.function), probe.id),
                    profile::display_name(probe.inside), join(shown, ", "), remark});
  }
  return {{{"probes", probes}},
          probes.empty() ? "Prelink duplicated no probe that has samples.\n" : format_table(rows)};
}

}  // namespace pgoloop::cli
