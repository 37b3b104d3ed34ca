#include <fmt/core.h>

#include <algorithm>

#include "archive_format.hpp"
#include "pgoloop/config/record.hpp"
#include "pgoloop/stages/import_profile.hpp"
#include "pgoloop/store/inlines.hpp"
#include "pgoloop/support/archive.hpp"
#include "pgoloop/workflows/generation_archive.hpp"
#include "pgoloop/workflows/naming.hpp"

namespace pgoloop::workflows {
namespace {

using engine::Key;
using engine::Workplace;

constexpr std::uintmax_t max_manifest_bytes = 256 << 20;

// An unpacked archive, all of which has been checked.
struct Archive {
  Hash identity;
  Manifest manifest;
  std::optional<profile::Profile> profile;
  std::optional<fs::path> flat_profile;
  std::optional<fs::path> decisions;
  std::map<fs::path, fs::path> outputs;  // to their content
  std::map<fs::path, fs::path> links;    // to an output
  std::vector<store::Dependency> sources;
};

Error damaged(const std::string& why) {
  return bad_input(why, "make it again with 'pgoloop export'");
}

fs::path member(const fs::path& content, const Hash& hash) {
  fs::path file = content / fs::path(hash.hex).filename();
  if (!fs::is_regular_file(file) || hash_file(file) != hash)
    throw damaged("the file " + hash.hex + " is missing or damaged");
  return file;
}

fs::path inside_build(const fs::path& path) {
  const bool has_dots =
      std::ranges::any_of(path, [](const fs::path& part) { return part == ".." || part == "."; });
  if (path.is_absolute() || !path.has_filename() || contains(path.string(), {"\0", 1}) || has_dots)
    throw damaged("the path '" + path.string() + "' leads outside the build");
  return path;
}

DecisionSource decisions_in(const fs::path& file) {
  return [file](const DecisionVisitor& visit) {
    for_each_line(file, [&](std::string_view line) { visit(decode_decision(line)); });
  };
}

Manifest read_manifest(const fs::path& file) {
  if (!fs::exists(file) || fs::file_size(file) > max_manifest_bytes)
    throw damaged("it is no exported generation");
  const Document document = Document::parse(read_file(file));
  if (document.get<int>("format", archive_format) != archive_format)
    throw damaged("a newer pgoloop wrote it");
  auto manifest = document.as<Manifest>();
  store::GenerationOrigin& origin = manifest.origin;
  if (origin.recipe.empty() || origin.toolchain.version.empty())
    throw damaged("it is no exported generation");
  if (!origin.source_revision) origin.source_dirty.reset();
  // Read once here, so that a damaged plan does not get into the store.
  config::plan_of({.origin = origin});
  // It names a place in the other store.
  manifest.report.unstripped_directory.reset();
  manifest.report.reference.reset();
  return manifest;
}

Archive read_archive(const fs::path& content, const Toolchain& toolchain) {
  Archive archive{.manifest = read_manifest(content / manifest_name)};
  archive.identity = hash_file(content / manifest_name);
  const Manifest& manifest = archive.manifest;
  if (manifest.profile)
    archive.profile = profile::admit(toolchain, member(content, *manifest.profile), content);
  if (const auto& flat = manifest.report.flat_profile) {
    archive.flat_profile = member(content, *flat);
    profile::admit(toolchain, *archive.flat_profile, content);
  }
  if (manifest.report.inlines) {
    archive.decisions = member(content, manifest.decisions.value_or(Hash()));
    decisions_in (*archive.decisions)([](const InlineDecision&) {});
  }
  for (const Binary& output : manifest.report.outputs)
    archive.outputs[inside_build(output.path)] = member(content, output.hash);
  for (const auto& [path, hash] : manifest.sources)
    archive.sources.push_back({store::Place::Project, inside_build(path), {hash}});
  for (const auto& [link, target] : manifest.links) {
    archive.links[inside_build(link)] = inside_build(target);
    if (!archive.outputs.contains(target)) throw damaged("the link '" + link + "' leads to no output");
  }
  return archive;
}

Archive open_archive(const fs::path& file, const fs::path& content, const Toolchain& toolchain) {
  unpack_flat(file, content, "the archive");
  try {
    return read_archive(content, toolchain);
  } catch (const Error& error) {
    if (error.status() != ExitStatus::BadInput) throw;
    throw bad_input(fmt::format("cannot import {}: {}", display_path(file), printable(error.what())),
                    error.hint());
  }
}

// Puts one part of an archive into a stage of its own, and gives that stage.
struct ImportPart {
  static constexpr const char* kind = "import";
  using Output = StageId;

  const Archive& archive;
  std::string part;
  void (*unpack)(const Archive&, Workplace&);

  std::string name() const { return part; }
  void key(Key& key) const {
    key("the archive", archive.identity);
    key("the part", part);
  }
  Output run(Workplace& place) const {
    unpack(archive, place);
    return place.id;
  }
};

void unpack_flat_profile(const Archive& archive, Workplace& place) {
  place.keep(*archive.flat_profile);
}

// Links come last and lead only to files, so nothing is ever written through one.
void unpack_outputs(const Archive& archive, Workplace& place) {
  const fs::path build = place.directory / "build";
  for (const auto& [path, content] : archive.outputs) {
    fs::create_directories((build / path).parent_path());
    fs::copy_file(content, build / path);
    fs::permissions(build / path, fs::perms(0755));
  }
  for (const auto& [path, target] : archive.links) {
    fs::create_directories((build / path).parent_path());
    fs::create_symlink((build / target).lexically_relative((build / path).parent_path()), build / path);
  }
  place.traces.dependencies = archive.sources;
  place.summarize(counted(archive.outputs.size(), "output"));
}

void unpack_decisions(const Archive& archive, Workplace& place) {
  add_decisions(place.store, place.id, decisions_in(*archive.decisions));
}

void unpack(const Archive& archive, engine::Job& job, store::GenerationProducts& products) {
  Report report = archive.manifest.report;
  if (archive.profile) products.profile = job.run(stages::ImportProfile{*archive.profile});
  if (archive.flat_profile) job.run(ImportPart{archive, "flat", unpack_flat_profile});
  if (!archive.outputs.empty()) {
    products.build_stage = job.run(ImportPart{archive, "outputs", unpack_outputs});
    products.build_directory = job.store().stage_directory(*products.build_stage) / "build";
  }
  if (archive.decisions) report.inlines->record = job.run(ImportPart{archive, "inlines", unpack_decisions});
  products.report = report;
}

}  // namespace

RunResult import_generation(const Workspace& workspace, const fs::path& file,
                            const std::optional<std::string>& label, const Observer& observer) {
  if (label) store::check_label_name(*label);
  const TemporaryDirectory content;
  // It is checked whole before the store is touched.
  const Archive archive = open_archive(file, content.path(), project_toolchain(workspace.project));
  const pipeline::GenerationJob spec{.kind = "import",
                                     .origin = archive.manifest.origin,
                                     .request = archive.identity,
                                     .options = {.label = label}};
  return make_generation(
      workspace, spec, observer,
      [&](engine::Job& job, store::GenerationProducts& products) { unpack(archive, job, products); });
}

}  // namespace pgoloop::workflows
