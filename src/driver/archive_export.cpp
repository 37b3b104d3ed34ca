#include <fcntl.h>
#include <fmt/core.h>

#include "archive_format.hpp"
#include "pgoloop/buildsys/source_tree.hpp"
#include "pgoloop/driver/generation_archive.hpp"
#include "pgoloop/driver/inline_record.hpp"
#include "pgoloop/store/inlines.hpp"
#include "pgoloop/support/archive.hpp"
#include "sources.hpp"

namespace pgoloop::driver {
namespace {

std::string add_file(const fs::path& file, const fs::path& content) {
  std::string name = hash_file(file).hex;
  fs::copy_file(file, content / name, fs::copy_options::skip_existing);
  return name;
}

std::string add_decisions(const DecisionSource& source, const fs::path& content) {
  const fs::path file = content / "decisions";
  const Descriptor out = open_file(file, O_WRONLY | O_CREAT);
  std::string unwritten;
  source([&](const InlineDecision& decision) {
    unwritten += encode_decision(decision);
    if (unwritten.size() > 1 << 20) write_all(out.get(), std::exchange(unwritten, {}), file);
  });
  write_all(out.get(), unwritten, file);
  std::string name = hash_file(file).hex;
  fs::rename(file, content / name);
  return name;
}

}  // namespace

store::GenerationId export_generation(const fs::path& store_root, const std::string& name,
                                      const fs::path& archive) {
  const store::Store store(store_root, store::IfMissing::Fail);
  const FileLock in_use = store.lock(LockMode::Shared);
  const store::Generation generation = load_generation(store, resolve_generation(store, name));
  if (!generation.succeeded())
    throw bad_input(
        fmt::format("generation {} has the status '{}'", number(generation.id), generation.status),
        "only a successful one can be exported");
  const TemporaryDirectory content(store.scratch_directory());
  const auto& [recipe, revision, dirty, toolchain, options] = generation.origin;
  const store::GenerationProducts& products = generation.products;
  Json manifest = {{"format", archive_format},      {"recipe", recipe},
                   {"revision", or_null(revision)}, {"dirty", dirty.value_or(false)},
                   {"toolchain", toolchain},        {"options", options},
                   {"report", products.report}};

  if (products.profile)
    manifest["profile"] = add_file(store.object_path(products.profile->hash), content.path());
  if (products.report.contains("flat_profile_hash"))
    add_file(store.object_path({products.report.at("flat_profile_hash")}), content.path());
  if (products.report.contains("inlines"))
    manifest["decisions"] = add_decisions(decisions(store, inline_record(generation)), content.path());
  if (const auto& build = products.build_directory) {
    std::set<fs::path> outputs;
    for (const Json& output : products.report.at("outputs")) {
      const fs::path path = *outputs.emplace(output.at("path").get<std::string>()).first;
      if (output.at("hash") != add_file(*build / path, content.path()))
        throw bad_input(display_path(*build / path) + " has changed since it was built",
                        "build the generation again");
    }
    manifest["links"] = buildsys::links_to(*build, outputs);
    manifest["sources"] = Json::array();
    for (const auto& [file, hash] : sources_of(store, generation))
      manifest["sources"].push_back(Json::array({file, hash.hex}));
  }
  write_file(content.path() / manifest_name, to_text(manifest));
  pack_directory(content.path(), archive);
  return generation.id;
}

}  // namespace pgoloop::driver
