#include "pgoloop/report/generation.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pgoloop::report {
namespace {

using store::Generation;

constexpr std::size_t max_outputs_in_summary = 20;

std::string reach_text(const Json& reach) {
  if (!reach.at("ran").get<bool>()) return "NEVER RAN in training";
  const double reached = reach.at("functions_reached");
  const double all = reach.at("functions");
  return fmt::format("training reached {:.0f} of {:.0f} functions ({:.0f}%)", reached, all,
                     100 * reached / all);
}

std::string outputs_text(const Generation& generation, std::size_t limit) {
  const Json& report = generation.products.report;
  std::map<std::string, std::string> reach;
  for (const Json& entry : report.value("reach", Json::array())) reach[entry.at("path")] = reach_text(entry);
  std::vector<Strings> rows;
  for (const Json& output : report.value("outputs", Json::array())) {
    const std::string path = output.at("path");
    rows.push_back({display_path(*generation.products.build_directory / path),
                    format_bytes(output.at("bytes")), reach[path]});
  }
  const std::size_t hidden = rows.size() - std::min(rows.size(), limit);
  rows.resize(rows.size() - hidden);
  return format_table(rows, "  ") +
         (hidden > 0 ? fmt::format("  and {} more: pgoloop show {}\n", hidden, number(generation.id)) : "");
}

std::string revision_text(const store::GenerationOrigin& origin) {
  if (!origin.source_revision) return "-";
  return origin.source_revision->substr(0, 10) + (origin.source_dirty.value_or(false) ? "+edits" : "");
}

std::string headline(const Generation& generation) {
  return fmt::format("Generation {} {}: {}, clang {}{}\n", number(generation.id), generation.status,
                     generation.origin.recipe, generation.origin.toolchain.value("version", "?"),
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

Json generation_json(const Generation& generation, const fs::path& store_root) {
  const store::GenerationProducts& products = generation.products;
  Json stages = Json::array();
  for (const store::StageUse& use : generation.stages) {
    stages.push_back({{"name", use.name},
                      {"kind", use.kind},
                      {"seconds", use.seconds},
                      {"reused", use.reused},
                      {"log", store::stage_log(store_root, use.stage)}});
  }
  Json document = {{"generation", number(generation.id)},
                   {"status", generation.status},
                   {"recipe", generation.origin.recipe},
                   {"labels", generation.labels},
                   {"created_at", generation.created_at},
                   {"finished_at", or_null(generation.finished_at)},
                   {"source",
                    {{"revision", or_null(generation.origin.source_revision)},
                     {"dirty", or_null(generation.origin.source_dirty)}}},
                   {"toolchain", generation.origin.toolchain},
                   {"options", generation.origin.options},
                   {"build_dir", or_null(products.build_directory)},
                   {"profile", or_null(profile_path(generation, store_root))},
                   {"profile_kind", products.profile ? Json(kind_name(products.profile->kind)) : Json()},
                   {"stages", stages}};
  document.update(products.report);
  if (generation.error)
    document["error"] = {{"message", *generation.error}, {"hint", or_null(generation.hint)}};
  return document;
}

std::string closing_summary(const Generation& generation) {
  if (const Json bundle = generation.products.report.value("bundle", Json()); !bundle.is_null()) {
    if (bundle.at("file").is_null())
      return "The build to train is in " + display_path(bundle.at("build_dir").get<std::string>()) + ".\n";
    return fmt::format(
        "Wrote {}. Unpack it on each training machine, and run train.sh.\nThen: pgoloop run --results "
        "FILE...\n",
        display_path(bundle.at("file").get<std::string>()));
  }
  const auto id = number(generation.id);
  std::vector<Strings> next = {{fmt::format("pgoloop show {}", id), "stages, options and notes"}};
  if (generation.labels.empty())
    next.push_back({fmt::format("pgoloop label release {}", id), "name it, and keep it from gc"});
  if (!generation.products.build_directory) {
    next.push_back({fmt::format("pgoloop run --profile {}", id), "build with this profile"});
  } else if (generation.products.profile) {
    next.push_back({fmt::format("pgoloop profile export {} -o app.profdata", id),
                    "for 'run --profile' in a release job"});
  }
  if (generation.products.build_directory && id > 1)
    next.push_back({fmt::format("pgoloop compare previous {}", id), "is it better, and why?"});
  return headline(generation) + outputs_text(generation, max_outputs_in_summary) + "Next:\n" +
         format_table(next, "  ");
}

std::string generation_details(const Generation& generation, const fs::path& store_root) {
  const store::GenerationProducts& products = generation.products;
  const Json& options = generation.origin.options;
  std::vector<Strings> facts = {{"created", time_text(generation.created_at) + " UTC"},
                                {"source", revision_text(generation.origin)},
                                {"clang", generation.origin.toolchain.value("clang", "-")}};
  if (products.build_directory) facts.push_back({"build", display_path(*products.build_directory)});
  if (const auto path = profile_path(generation, store_root)) {
    facts.push_back(
        {"profile", fmt::format("{} ({})", display_path(*path), kind_name(products.profile->kind))});
  }
  for (const Json& workload : options.value("train", Json::array()))
    facts.push_back({"workload", workload.at("command")});
  for (const std::string& option : options.value("llvm", Strings())) facts.push_back({"LLVM option", option});
  std::vector<Strings> stages;
  for (const store::StageUse& use : generation.stages)
    stages.push_back({use.name, use.reused ? "reused" : format_seconds(use.seconds)});

  std::string text =
      headline(generation) + format_table(facts, "  ") + "Stages:\n" + format_table(stages, "  ");
  if (products.build_directory) text += "Outputs:\n" + outputs_text(generation, SIZE_MAX);
  for (const std::string& note : products.report.value("notes", Strings())) text += "note: " + note + "\n";
  if (generation.error)
    text += fmt::format("error: {}\nhint: {}\n", *generation.error, generation.hint.value_or(""));
  return text;
}

std::vector<Strings> generation_rows(const std::vector<Generation>& generations) {
  std::vector<Strings> rows = {{"GEN", "STATUS", "RECIPE", "PROFILE", "CREATED (UTC)", "SOURCE", "LABELS"}};
  for (const Generation& generation : generations) {
    const auto& profile = generation.products.profile;
    rows.push_back({std::to_string(number(generation.id)), generation.status, generation.origin.recipe,
                    profile ? profile->hash.hex.substr(0, 8) : "-", time_text(generation.created_at),
                    revision_text(generation.origin), join(generation.labels, ", ")});
  }
  return rows;
}

}  // namespace pgoloop::report
