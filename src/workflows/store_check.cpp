#include "pgoloop/workflows/store_check.hpp"

#include <algorithm>

#include "pgoloop/buildsys/seal.hpp"
#include "pgoloop/store/generations.hpp"
#include "pgoloop/store/integrity.hpp"

namespace pgoloop::workflows {
namespace {

// A file that must be in the store, and who needs it.
struct Expected {
  Hash hash;
  store::ObjectUsers users;
  std::set<GenerationId> lost_without;
  std::optional<shim::TreeLayout> tree;
};
using Inventory = std::map<fs::path, Expected>;

void add_files_of(const store::Store& store, const store::Generation& generation, Inventory& files) {
  const auto expect = [&](const fs::path& file, const Hash& hash) -> Expected& {
    Expected& expected = files[file];
    expected.hash = hash;
    expected.users.generations.insert(generation.id);
    return expected;
  };
  const store::GenerationProducts& products = generation.products;
  const Report& report = products.report;
  if (products.build_stage) {
    const shim::TreeLayout tree{store.stage_directory(*products.build_stage)};
    for (const auto& [file, hash] : buildsys::Seal::own_files(tree)) expect(file, hash).tree = tree;
  }
  if (report.reference) {
    for (const Binary& output : report.reference->outputs)
      expect(store.root() / report.reference->directory / output.path, output.hash);
  }
  if (products.profile)
    expect(store.object_path(products.profile->hash), products.profile->hash)
        .lost_without.insert(generation.id);
  for (const Binary& output : report.outputs)
    expect(products.build_directory.value() / output.path, output.hash).lost_without.insert(generation.id);
}

Inventory inventory_of(const store::Store& store) {
  Inventory files;
  for (const auto& [hash, users] : objects_in_use(store)) files[store.object_path(hash)] = {hash, users};
  for (const GenerationId id : recent_generations(store, {})) {
    if (const store::Generation generation = load_generation(store, id); generation.succeeded())
      add_files_of(store, generation, files);
  }
  return files;
}

std::optional<std::string> fault_on_reading(const fs::path& file, const Hash& hash) {
  try {
    return fault_of(file, hash);
  } catch (const std::exception& exception) {
    // What this user may not read is no damage.
    if (::access(file.c_str(), R_OK) != 0) throw;
    return "cannot be read: " + std::string(as_error(exception).what());
  }
}

// For a missing file an empty one stands there, as the mark that it is known.
void move_aside(const fs::path& file, const fs::path& place) {
  fs::create_directories(place.parent_path());
  fs::exists(file) ? fs::rename(file, place) : write_file(place, "");
}

StoreCheck check_files(store::Store& store, IfDamaged if_damaged) {
  StoreCheck check;
  std::set<GenerationId> lost;
  for (const auto& [file, expected] : inventory_of(store)) {
    const fs::path path = file.lexically_relative(store.root());
    const fs::path aside = store::damaged_directory(store.root()) / path;
    const store::ObjectUsers& users = expected.users;
    const bool is_needed =
        !expected.lost_without.empty() || !users.uploads.empty() || users.is_registered_binary;
    if (!is_needed && !fs::exists(file) && fs::exists(aside)) continue;
    ++check.files;
    // Twice, since one failed read is no reason to give up a file.
    if (!fault_on_reading(file, expected.hash)) continue;
    const std::optional<std::string> fault = fault_on_reading(file, expected.hash);
    if (!fault) continue;
    check.damage.push_back(
        {path, *fault, {users.generations.begin(), users.generations.end()}, users.uploads.size()});
    lost.insert(expected.lost_without.begin(), expected.lost_without.end());
    if (if_damaged == IfDamaged::Report) continue;

    for (const GenerationId generation : expected.lost_without)
      mark_damaged(store, generation, path.string() + " " + *fault);
    forget_object(store, expected.hash, users);
    if (expected.tree) buildsys::Seal::mark_broken(*expected.tree);
    move_aside(file, aside);
    check.set_aside_in = store::damaged_directory(store.root());
  }
  check.lost = {lost.begin(), lost.end()};
  return check;
}

// Without its database nothing in a store has a name, so the files go with it and stay together.
fs::path set_store_aside(const fs::path& root, const std::function<void()>& on_wait) {
  const fs::path daemon_lock = root / "daemon" / "lock";
  if (fs::exists(daemon_lock) && !FileLock::try_acquire(daemon_lock, LockMode::Shared))
    throw bad_input("the daemon still has the damaged database open", "run 'pgoloop daemon stop' first");
  fs::create_directory(root / "locks");
  const FileLock alone = FileLock::acquire(root / "locks" / "store", LockMode::Exclusive, on_wait);
  fs::path place;
  for (int i = 1; place.empty() || fs::exists(place); ++i)
    place = store::damaged_directory(root) / ("store-" + std::to_string(i));
  fs::create_directories(place);
  for (const char* part : {"store.db-wal", "store.db-shm", "store.db", "stages", "objects"}) {
    if (fs::exists(root / part)) fs::rename(root / part, place / part);
  }
  fs::create_directory(root / "objects");
  const store::Store fresh(root, store::Purpose::Create);
  return place;
}

}  // namespace

StoreCheck check_store(const fs::path& root, IfDamaged if_damaged, const std::function<void()>& on_wait) {
  const bool sets_aside = if_damaged == IfDamaged::SetAside;
  try {
    store::Store store(root, sets_aside ? store::Purpose::Change : store::Purpose::Read);
    const FileLock in_use = store.lock(sets_aside ? LockMode::Exclusive : LockMode::Shared, on_wait);
    require_sound_database(store);
    return check_files(store, if_damaged);
  } catch (const Damage& damage) {
    StoreCheck check{
        .files = 1,
        .damage = {{"store.db", replace_all(damage.what(), display_path(root / "store.db") + " ", "")}}};
    if (sets_aside) check.set_aside_in = set_store_aside(root, on_wait);
    return check;
  }
}

}  // namespace pgoloop::workflows
