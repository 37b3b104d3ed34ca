#include <fmt/core.h>

#include <algorithm>

#include "archive_format.hpp"
#include "loop.hpp"
#include "pgoloop/driver/comparison.hpp"
#include "pgoloop/driver/generation_archive.hpp"
#include "pgoloop/driver/profile_source.hpp"
#include "pgoloop/store/inlines.hpp"
#include "pgoloop/support/archive.hpp"

namespace pgoloop::driver {
namespace {

constexpr std::uintmax_t max_manifest_bytes = 256 << 20;
constexpr int max_manifest_depth = 32;

// Checked whole before the store is touched.
class Archive {
 public:
  Archive(const fs::path& file, const Toolchain& toolchain) : name_(display_path(file)) {
    unpack_flat(file, content_.path(), "the archive");
    const fs::path manifest = content_.path() / manifest_name;
    if (!fs::exists(manifest) || fs::file_size(manifest) > max_manifest_bytes)
      throw damaged("it is no exported generation");
    key = hash_file(manifest);
    try {
      read(Json::parse(read_file(manifest),
                       [&](int depth, Json::parse_event_t, Json&) {
                         return depth < max_manifest_depth ? true : throw damaged("it is nested too deeply");
                       }),
           toolchain);
    } catch (const Json::exception& error) {
      throw damaged(error.what());
    } catch (const std::out_of_range&) {
      throw damaged("a decision has no call site");
    }
  }

  void for_each_decision(const DecisionVisitor& visit) const {
    for_each_line(*decisions, [&](std::string_view line) { visit(decode_decision(line)); });
  }

  Hash key;
  store::GenerationOrigin origin;
  Json report;
  std::optional<profile::Profile> profile;
  std::optional<fs::path> flat_profile;
  std::optional<fs::path> decisions;
  std::map<fs::path, fs::path> outputs;  // to their content
  std::map<fs::path, fs::path> links;    // to an output
  std::vector<store::Dependency> sources;

 private:
  Error damaged(const std::string& why) const {
    return bad_input(fmt::format("cannot import {}: {}", name_, printable(why)),
                     "make it again with 'pgoloop export'");
  }

  fs::path member(const std::string& hash) const {
    fs::path file = content_.path() / fs::path(hash).filename();
    if (!fs::is_regular_file(file) || hash_file(file).hex != hash)
      throw damaged("the file " + hash + " is missing or damaged");
    return file;
  }

  fs::path inside(const std::string& text) const {
    fs::path path = text;
    if (path.is_absolute() || !path.has_filename() || contains(text, {"\0", 1}) ||
        std::ranges::any_of(path, [](const fs::path& part) { return part == ".." || part == "."; }))
      throw damaged("the path '" + text + "' leads outside the build");
    return path;
  }

  void read(const Json& manifest, const Toolchain& toolchain) {
    if (manifest.at("format") != archive_format) throw damaged("a newer pgoloop wrote it");
    origin = {manifest.at("recipe"), {}, {}, manifest.at("toolchain"), manifest.at("options")};
    if (!manifest.at("revision").is_null())
      std::tie(origin.source_revision, origin.source_dirty) =
          std::pair<std::string, bool>(manifest.at("revision"), manifest.at("dirty"));
    report = manifest.at("report");
    // It would name a place in the other store.
    report.erase("unstripped_dir");
    const Json clang = origin.toolchain.value("clang", Json(""));
    if (!origin.toolchain.at("version").is_string() || !clang.is_string() || !origin.options.is_object() ||
        !report.at("notes").is_array())
      throw damaged("its toolchain or options are not described");

    if (manifest.contains("profile"))
      profile = profile::admit(toolchain, member(manifest.at("profile")), content_.path());
    if (report.contains("flat_profile_hash")) flat_profile = member(report.at("flat_profile_hash"));
    if (flat_profile) profile::admit(toolchain, *flat_profile, content_.path());
    if (report.contains("inlines")) {
      report.at("inlines").at("record") = nullptr;
      decisions = member(manifest.at("decisions"));
      for_each_decision([](const InlineDecision&) {});
    }
    code_bytes({.products = {.report = report}});
    for (const Json& output : report.at("outputs")) {
      outputs[inside(output.at("path"))] = member(output.at("hash"));
      if (!output.at("bytes").is_number() || !output.at("build_id").is_string())
        throw damaged("an output is not described");
    }
    for (const Json& source : manifest.value("sources", Json::array()))
      sources.push_back({store::Place::Project, inside(source.at(0)), {source.at(1)}});
    const Json listed = manifest.value("links", Json::object());
    for (const auto& [link, target] : listed.items()) {
      links[inside(link)] = inside(target);
      if (!outputs.contains(inside(target))) throw damaged("the link '" + link + "' leads to no output");
    }
  }

  std::string name_;
  TemporaryDirectory content_;
};

// Links come last and lead only to files, so nothing is ever written through one.
store::StageOutput lay_out_build(const Archive& archive, const fs::path& build) {
  for (const auto& [path, content] : archive.outputs) {
    fs::create_directories((build / path).parent_path());
    fs::copy_file(content, build / path);
    fs::permissions(build / path, fs::perms(0755));
  }
  for (const auto& [path, target] : archive.links) {
    fs::create_directories((build / path).parent_path());
    fs::create_symlink((build / target).lexically_relative((build / path).parent_path()), build / path);
  }
  return {{{"summary", counted(archive.outputs.size(), "output")}}, archive.sources};
}

void unpack_into(Job& job, const Archive& archive) {
  store::Store& store = job.store();
  const auto stage = [&](const std::string& name,
                         const std::function<store::StageOutput(const StagePlace&)>& work) {
    return job
        .stage({.kind = "import", .name = name, .inputs = Json::array({name, archive.key.hex}), .work = work})
        .id;
  };
  store::GenerationProducts& products = job.products();
  Json report = archive.report;
  if (archive.profile) import_stage(job, *archive.profile);
  if (archive.flat_profile)
    stage("flat", [&](const StagePlace&) {
      return store::StageOutput{.objects = {store.put_object(*archive.flat_profile)}};
    });
  if (!archive.outputs.empty()) {
    products.build_stage = stage("outputs", [&](const StagePlace& place) {
      return lay_out_build(archive, place.directory / "build");
    });
    products.build_directory = store.stage_directory(*products.build_stage) / "build";
  }
  if (archive.decisions) {
    report["inlines"]["record"] = stage("inlines", [&](const StagePlace& place) {
      add_decisions(store, place.id, [&](const DecisionVisitor& visit) { archive.for_each_decision(visit); });
      return store::StageOutput();
    });
  }
  products.report = report;
}

}  // namespace

RunResult import_generation(const fs::path& project, const fs::path& store_root, const fs::path& file,
                            const std::optional<std::string>& label, const Observer& observer) {
  if (label) store::check_label_name(*label);
  const Archive archive(file, project_toolchain(project));
  store::Store store(store_root, store::IfMissing::Create);
  return Job::run(store,
                  {"import", project, {{"file", file}, {"label", or_null(label)}}, archive.origin, label},
                  observer, [&](Job& job) { unpack_into(job, archive); });
}

}  // namespace pgoloop::driver
