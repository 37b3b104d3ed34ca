#include "pgoloop/actions/backends.hpp"

#include <algorithm>

#include "packed_files.hpp"

namespace pgoloop::actions {
namespace {

constexpr std::size_t hash_digits = 32;

// A backend that lld ran.
struct Work {
  std::string name;  // lld's key
  std::string remarks;
  bool may_be_kept = true;
};

bool is_backend_event(const Access& access) {
  return access.seen == Seen::BackendHit || access.seen == Seen::BackendMiss;
}

class Link {
 public:
  Link(const Backends& backends, const Cache& cache)
      : backends_(backends), cache_(cache), shared_(cache.folder().backends_of(backends.group)) {}

  const fs::path& shared_folder() const { return shared_; }

  // Restores the remarks of the backends that lld reused. False if one of those was damaged or did not fit
  // the shared input, and is now gone or replaced.
  bool take_hits(LinkObservation& link) const {
    std::vector<Access> restored;
    bool all_intact = true;
    for (const Access& access : link.run.accesses) {
      if (access.seen != Seen::BackendHit) continue;
      ++link.backends_reused;
      if (take_hit(access, restored)) continue;
      if (!bring_back_fitting_version(access.path)) ::unlink(access.path.c_str());
      all_intact = false;
    }
    link.run.accesses.insert(link.run.accesses.end(), restored.begin(), restored.end());
    return all_intact;
  }

  // Those that ended count even if the link failed later.
  void keep_new(const Observation& run) const {
    std::map<int, Work> by_thread;
    for (const Access& access : run.accesses) {
      if (access.seen == Seen::BackendMiss) by_thread[access.thread] = {fs::path(access.path).filename()};
      const auto found = by_thread.find(access.thread);
      if (found == by_thread.end()) continue;
      Work& work = found->second;
      if (spoils_backend(access)) work.may_be_kept = false;
      if (access.seen != Seen::Written) continue;
      if (is_remarks_file(access.path)) work.remarks = access.path;
      if (access.path != backends_.folder / work.name) continue;
      if (work.may_be_kept) keep(work);
      by_thread.erase(found);
    }
  }

  void remove_files(const Observation& run) const {
    remove_tree(backends_.folder);
    for (const Access& access : run.accesses) {
      if (access.seen == Seen::Written && is_remarks_file(access.path)) ::unlink(access.path.c_str());
    }
  }

 private:
  Hash key_of(const std::string& name) const { return hash_bytes(backends_.group.hex + name); }

  bool is_remarks_file(const std::string& path) const {
    return !backends_.remarks.empty() && path.starts_with(backends_.remarks);
  }

  // One that warns runs again next time, and so warns again. lld's key misses what .incbin reads.
  bool spoils_backend(const Access& access) const {
    if (access.seen == Seen::Printed || access.seen == Seen::Unrepeatable) return true;
    if (access.seen != Seen::Read && access.seen != Seen::Written) return false;
    const bool is_lld_s = access.path.starts_with(backends_.folder.string()) ||
                          is_remarks_file(access.path) || access.path.starts_with("/dev/");
    const auto is_named = [&](const std::string& word) { return word.ends_with(access.path); };
    return !is_lld_s &&
           (access.seen == Seen::Written || std::ranges::none_of(backends_.known_inputs, is_named));
  }

  void keep(const Work& work) const {
    try {
      const fs::path object = backends_.folder / work.name;
      Entry entry{.finding = hash_file(object).hex};
      if (!backends_.remarks.empty()) {
        std::optional<Output> remarks = cache_.keep(work.remarks);
        if (!remarks) return;
        remarks->path = work.remarks.substr(backends_.remarks.size());
        entry.outputs = {*remarks};
      }
      if (const auto& input = backends_.shared_input) {
        const std::string description = input->describe(object, work.remarks);
        entry.finding += input->part_for(description).hex + description;
        if (!cache_.keep(object)) return;
      }
      cache_.add(key_of(work.name), entry);
      publish(shared_ / work.name, [&](const Sink& sink) { for_each_block(object, sink); });
    } catch (const std::exception&) {
      return;
    }
  }

  // A finding is the object's hash. With a shared input, the hash of its part and the description follow.
  static std::string object_of(const Entry& entry) { return entry.finding.substr(0, hash_digits); }

  bool fits_shared_input(const Entry& entry) const {
    if (!backends_.shared_input) return true;
    return backends_.shared_input->part_for(entry.finding.substr(2 * hash_digits)).hex ==
           entry.finding.substr(hash_digits, hash_digits);
  }

  // lld's key has room for one object, but a bisection goes back and forth between a few.
  bool bring_back_fitting_version(const fs::path& file) const {
    if (!backends_.shared_input) return false;
    const std::optional<Entry> entry =
        cache_.find(key_of(file.filename()), std::bind_front(&Link::fits_shared_input, this));
    const fs::path object = backends_.folder / file.filename();
    if (!entry || !cache_.restore({.hash = object_of(*entry)}, object)) return false;
    try {
      publish(file, [&](const Sink& sink) { for_each_block(object, sink); });
      return true;
    } catch (const std::exception&) {
      return false;
    }
  }

  bool take_hit(const Access& hit, std::vector<Access>& restored) const {
    const std::string name = fs::path(hit.path).filename();
    const std::optional<Entry> entry = cache_.find(key_of(name), [&](const Entry& candidate) {
      if (hash_file(hit.path).hex != object_of(candidate) || !fits_shared_input(candidate)) return false;
      // Another link may have replaced it since lld read it.
      const std::optional<FileVersion> now = version_of(hit.path);
      return now && now->inode == hit.version.inode && now->size == hit.version.size;
    });
    if (!entry) return false;
    mark_used(hit.path);
    for (const Output& remarks : entry->outputs) {
      // Its number is from another link, so a module of this one may have it too.
      const std::string file = backends_.remarks + remarks.path + "." + name;
      restored.push_back({.seen = Seen::Written, .path = file});
      if (!cache_.restore(remarks, file)) return false;
    }
    return true;
  }

  const Backends& backends_;
  const Cache& cache_;
  fs::path shared_;
};

}  // namespace

LinkObservation observe_link(const Command& command, const Backends& backends, const Site& site) {
  const Link link(backends, *site.cache);
  Command redirected = command;
  redirected.variables[backends_variable] = link.shared_folder();
  LinkObservation result;
  // The second try lacks only the backends that were no good. The third rests on none.
  for (int tries_left = 3; tries_left > 0; --tries_left) {
    if (tries_left == 1) redirected.variables[backends_variable] = backends.folder / "nothing";
    result = {observe(redirected, site.observer)};
    link.keep_new(result.run);
    if (link.take_hits(result)) break;
    link.remove_files(result.run);
  }
  remove_tree(backends.folder);
  std::erase_if(result.run.accesses, is_backend_event);
  return result;
}

}  // namespace pgoloop::actions
