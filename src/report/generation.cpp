#include "pgoloop/report/generation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/config/record.hpp"
#include "pgoloop/report/time_shares.hpp"
#include "pgoloop/support/sorting.hpp"

namespace pgoloop::report {
namespace {

using store::Generation;

constexpr std::size_t max_outputs_in_summary = 10;

std::string reach_text(const Reach& reach) {
  if (!reach.functions) return "NEVER RAN in training";
  const double share = static_cast<double>(reach.functions_reached) / static_cast<double>(*reach.functions);
  return fmt::format("training reached {} of {} functions ({:.0f}%)", reach.functions_reached,
                     *reach.functions, 100 * share);
}

std::string outputs_text(const Generation& generation, std::size_t limit) {
  const Report& report = generation.products.report;
  std::map<fs::path, Reach> reach;
  for (const Reach& each : report.reach.value_or(std::vector<Reach>())) reach[each.path] = each;
  std::vector<Binary> outputs = report.outputs;
  // Those that training ran most of come first, and then the largest.
  stable_sort_by(outputs, std::greater<>(), [&](const Binary& output) {
    const std::size_t reached = reach.contains(output.path) ? reach.at(output.path).functions_reached : 0;
    return std::pair(reached, output.sections.total());
  });
  const Strings left_out = report.left_out_of_training.value_or(Strings());
  std::vector<Strings> rows;
  for (const Binary& output : without_copies(outputs)) {
    Strings remarks;
    if (std::ranges::count(left_out, output.path.string()) > 0) {
      remarks.emplace_back("left out of training");
    } else if (reach.contains(output.path)) {
      remarks.push_back(reach_text(reach.at(output.path)));
    }
    const auto copies = std::ranges::count(outputs, output.hash, &Binary::hash) - 1;
    if (copies > 0)
      remarks.push_back(fmt::format("{} identical {}", copies, copies == 1 ? "copy" : "copies"));
    rows.push_back({display_path(*generation.products.build_directory / output.path),
                    format_bytes(output.bytes), join(remarks, "; ")});
  }
  const std::size_t hidden = rows.size() - std::min(rows.size(), limit);
  rows.resize(rows.size() - hidden);
  return format_table(rows, "  ") +
         (hidden > 0 ? fmt::format("  and {} more: pgoloop show {}\n", hidden, number(generation.id)) : "");
}

std::string headline(const Generation& generation) {
  return fmt::format("Generation {} {}: {}, clang {}{}\n", number(generation.id), name_of(generation.status),
                     generation.origin.recipe, generation.origin.toolchain.version,
                     generation.labels.empty() ? "" : ", labelled " + join(generation.labels, ", "));
}

std::optional<fs::path> profile_path(const Generation& generation, const fs::path& store_root) {
  if (!generation.products.profile) return std::nullopt;
  return store::object_path(store_root, generation.products.profile->hash);
}

}  // namespace

std::string time_text(const std::string& timestamp) {
  return replace_all(timestamp.substr(0, 16), "T", " ");
}

std::string revision_text(const store::GenerationOrigin& origin) {
  if (!origin.source_revision) return "-";
  return origin.source_revision->substr(0, 10) + (origin.source_dirty.value_or(false) ? "+edits" : "");
}

Document generation_json(const Generation& generation, const fs::path& store_root) {
  const store::GenerationOrigin& origin = generation.origin;
  const store::GenerationProducts& products = generation.products;
  std::vector<Document> stages;
  for (const store::StageUse& use : generation.stages) {
    stages.push_back({{"name", use.name},
                      {"kind", use.kind},
                      {"seconds", use.seconds},
                      {"reused", use.reused},
                      {"why", use.why},
                      {"log", store::stage_log(store_root, use.stage)}});
  }
  std::optional<ProfileKind> profile_kind;
  if (products.profile) profile_kind = products.profile->kind;
  Document document = {
      {"generation", generation.id},
      {"status", generation.status},
      {"recipe", origin.recipe},
      {"labels", generation.labels},
      {"created_at", generation.created_at},
      {"finished_at", generation.finished_at},
      {"source", Document{{"revision", origin.source_revision}, {"dirty", origin.source_dirty}}},
      {"toolchain", origin.toolchain},
      {"options", origin.options},
      {"build_dir", products.build_directory},
      {"profile", profile_path(generation, store_root)},
      {"profile_kind", profile_kind},
      {"stages", stages}};
  document.add(Document::of(products.report));
  if (generation.error)
    document.add({{"error", Document{{"message", generation.error}, {"hint", generation.hint}}}});
  return document;
}

std::string closing_summary(const Generation& generation, bool has_bench) {
  if (const std::optional<BundleReport>& bundle = generation.products.report.bundle) {
    if (!bundle->file) return "The build to train is in " + display_path(bundle->build_directory) + ".\n";
    return fmt::format(
        "Wrote {}. Unpack it on each training machine, and run train.sh.\nThen: pgoloop run --results "
        "FILE...\n",
        display_path(*bundle->file));
  }
  const auto id = number(generation.id);
  std::vector<Strings> next = {{fmt::format("pgoloop show {}", id), "stages, options and notes"}};
  if (generation.labels.empty())
    next.push_back({fmt::format("pgoloop label release {}", id), "name it, and keep it from gc"});
  if (!generation.products.build_directory) {
    next.push_back({fmt::format("pgoloop run --profile {}", id), "build with this profile"});
  } else if (generation.products.profile) {
    next.push_back({fmt::format("pgoloop coverage {}", id), "what did the training miss?"});
    next.push_back({fmt::format("pgoloop profile export {} -o app.profdata", id),
                    "for 'run --profile' in a release job"});
  }
  const bool had_bench =
      !generation.origin.options.get<Document>("bench").get<std::string>("command").empty();
  if (generation.products.report.reference && (has_bench || had_bench))
    next.push_back({fmt::format("pgoloop compare reference {}", id), "what did I gain?"});
  if (generation.products.build_directory && id > 1)
    next.push_back({fmt::format("pgoloop compare previous {}", id), "is it better, and why?"});
  return headline(generation) + outputs_text(generation, max_outputs_in_summary) + "Next:\n" +
         format_table(next, "  ");
}

std::string generation_details(const Generation& generation, const fs::path& store_root) {
  const store::GenerationProducts& products = generation.products;
  const Plan plan = config::plan_of(generation).value_or(Plan());
  std::vector<Strings> facts = {{"created", time_text(generation.created_at) + " UTC"},
                                {"source", revision_text(generation.origin)},
                                {"clang", generation.origin.toolchain.clang}};
  if (products.build_directory) facts.push_back({"build", display_path(*products.build_directory)});
  if (const auto path = profile_path(generation, store_root)) {
    facts.push_back(
        {"profile", fmt::format("{} ({})", display_path(*path), name_of(products.profile->kind))});
  }
  for (const collect::Workload& workload : plan.workloads) facts.push_back({"workload", workload.command});
  for (const LlvmOption& option : plan.llvm_options()) facts.push_back({"LLVM option", option.spelled()});
  std::vector<Strings> stages;
  for (const store::StageUse& use : generation.stages)
    stages.push_back({use.name, use.reused ? "reused" : format_seconds(use.seconds), use.why.value_or("")});

  std::string text =
      headline(generation) + format_table(facts, "  ") + "Stages:\n" + format_table(stages, "  ");
  if (products.build_directory) text += "Outputs:\n" + outputs_text(generation, SIZE_MAX);
  if (products.report.time) {
    text += time_shares_text(*products.report.time, plan.runtime);
  } else if (generation.succeeded() && products.build_directory) {
    text += fmt::format("To see where its time goes: pgoloop show {} --time\n", number(generation.id));
  }
  for (const std::string& note : products.report.notes) text += "note: " + note + "\n";
  if (generation.error)
    text += fmt::format("error: {}\nhint: {}\n", *generation.error, generation.hint.value_or(""));
  return text;
}

std::vector<Strings> generation_rows(const std::vector<Generation>& generations) {
  std::vector<Strings> rows = {{"GEN", "STATUS", "RECIPE", "PROFILE", "CREATED (UTC)", "SOURCE", "LABELS"}};
  for (const Generation& generation : generations) {
    const auto& profile = generation.products.profile;
    rows.push_back({std::to_string(number(generation.id)), name_of(generation.status),
                    generation.origin.recipe, profile ? profile->hash.hex.substr(0, 8) : "-",
                    time_text(generation.created_at), revision_text(generation.origin),
                    join(generation.labels, ", ")});
  }
  return rows;
}

}  // namespace pgoloop::report
