#include <fcntl.h>
#include <fmt/core.h>

#include "archive_format.hpp"
#include "pgoloop/source/source_tree.hpp"
#include "pgoloop/store/inlines.hpp"
#include "pgoloop/support/archive.hpp"
#include "pgoloop/workflows/generation_archive.hpp"
#include "pgoloop/workflows/sources.hpp"

namespace pgoloop::workflows {
namespace {

Hash add_file(const fs::path& file, const Hash& hash, const fs::path& content) {
  require_intact(file, hash);
  fs::copy_file(file, content / hash.hex, fs::copy_options::skip_existing);
  return hash;
}

Hash add_decisions(const DecisionSource& source, const fs::path& content) {
  const fs::path file = content / "decisions";
  const Descriptor out = open_file(file, O_WRONLY | O_CREAT);
  std::string unwritten;
  source([&](const InlineDecision& decision) {
    unwritten += encode_decision(decision);
    if (unwritten.size() > 1 << 20) write_all(out.get(), std::exchange(unwritten, {}), file);
  });
  write_all(out.get(), unwritten, file);
  Hash name = hash_file(file);
  fs::rename(file, content / name.hex);
  return name;
}

}  // namespace

GenerationId export_generation(const fs::path& store_root, const std::string& name, const fs::path& archive) {
  const store::Store store(store_root, store::Purpose::Read);
  const FileLock in_use = store.lock(LockMode::Shared);
  const store::Generation generation = load_generation(store, name);
  if (!generation.succeeded())
    throw bad_input(
        fmt::format("generation {} has the status '{}'", number(generation.id), name_of(generation.status)),
        "only a successful one can be exported");
  const TemporaryDirectory content(store.scratch_directory());
  const store::GenerationProducts& products = generation.products;
  const Report& report = products.report;
  Manifest manifest{.origin = generation.origin, .report = report};
  const auto add_object = [&](const Hash& hash) {
    return add_file(store.object_path(hash), hash, content.path());
  };
  if (products.profile) manifest.profile = add_object(products.profile->hash);
  if (report.flat_profile) add_object(*report.flat_profile);
  if (report.inlines)
    manifest.decisions = add_decisions(decisions(store, report.inlines->record), content.path());
  if (const auto& build = products.build_directory) {
    std::set<fs::path> outputs;
    for (const Binary& output : report.outputs) {
      outputs.insert(output.path);
      add_file(*build / output.path, output.hash, content.path());
    }
    manifest.links = source::links_to(*build, outputs);
    for (const auto& [file, hash] : sources_of(store, generation))
      manifest.sources.push_back({file, hash.hex});
  }
  write_file(content.path() / manifest_name, Document::of(manifest).text());
  pack_directory(content.path(), archive);
  return generation.id;
}

}  // namespace pgoloop::workflows
