// An entry's outputs are the object and perhaps its remarks. With a shared input, its finding is the hash of
// the part that bore on it, and then the description that decides that part.
#include "kept_backends.hpp"

#include <algorithm>

#include "pgoloop/actions/packed_files.hpp"

namespace pgoloop::actions {

constexpr std::size_t hash_digits = 32;

bool KeptBackends::is_remarks_file(const std::string& path) const {
  return !backends_.remarks.empty() && path.starts_with(backends_.remarks);
}

// One that warns runs again next time, and so warns again. lld's key misses what .incbin reads.
bool KeptBackends::spoils_backend(const Access& access) const {
  if (access.seen == Seen::Printed || access.seen == Seen::Unrepeatable) return true;
  if (access.seen != Seen::Read && access.seen != Seen::Written) return false;
  const bool is_lld_s = access.path.starts_with(backends_.folder.string()) || is_remarks_file(access.path) ||
                        access.path.starts_with("/dev/");
  const auto is_named = [&](const std::string& word) { return word.ends_with(access.path); };
  return !is_lld_s &&
         (access.seen == Seen::Written || std::ranges::none_of(backends_.known_inputs, is_named));
}

std::vector<double> KeptBackends::keep_new(const Observation& run) const {
  std::vector<double> seconds;
  std::map<int, Work> by_thread;
  for (const Access& access : run.accesses) {
    if (access.seen == Seen::BackendMiss)
      by_thread[access.thread] = {fs::path(access.path).filename(), access.thread_seconds};
    const auto found = by_thread.find(access.thread);
    if (found == by_thread.end()) continue;
    Work& work = found->second;
    if (spoils_backend(access)) work.may_be_kept = false;
    if (access.seen != Seen::Written) continue;
    if (is_remarks_file(access.path)) work.remarks = access.path;
    if (access.path != backends_.folder / work.name) continue;
    if (work.may_be_kept) {
      keep(work);
      seconds.push_back(access.thread_seconds - work.started_at);
    }
    by_thread.erase(found);
  }
  return seconds;
}

void KeptBackends::keep(const Work& work) const {
  try {
    const fs::path object = backends_.folder / work.name;
    Entry entry{.outputs = {{.hash = hash_file(object).hex}}};
    if (!backends_.remarks.empty()) {
      std::optional<Output> remarks = cache_.keep(work.remarks);
      if (!remarks) return;
      remarks->path = work.remarks.substr(backends_.remarks.size());
      entry.outputs.push_back(*remarks);
    }
    if (const auto& input = backends_.shared_input) {
      const std::string description = input->describe(object, work.remarks);
      entry.finding = input->part_for(description).hex + description;
    }
    const bool needs_second_copy = backends_.shared_input || cache_.has_remote();
    if (needs_second_copy && !cache_.keep(object)) return;
    cache_.add(key_of(work.name), entry);
    publish(shared_ / work.name, [&](const Sink& sink) { for_each_block(object, sink); });
  } catch (const std::exception&) {
    return;
  }
}

void KeptBackends::remove_files(const Observation& run) const {
  remove_tree(backends_.folder);
  for (const Access& access : run.accesses) {
    if (access.seen == Seen::Written && is_remarks_file(access.path)) ::unlink(access.path.c_str());
  }
}

bool KeptBackends::fits_shared_input(const Entry& entry) const {
  if (entry.outputs.empty()) return false;
  if (!backends_.shared_input) return true;
  return entry.finding.starts_with(backends_.shared_input->part_for(entry.finding.substr(hash_digits)).hex);
}

std::optional<Entry> KeptBackends::fitting_entry(const std::string& name) const {
  return cache_.find(key_of(name), std::bind_front(&KeptBackends::fits_shared_input, this));
}

bool KeptBackends::bring_back(const std::string& name, const Entry& entry) const {
  try {
    const fs::path object = backends_.folder / name;
    fs::create_directories(backends_.folder);
    if (!cache_.restore(entry.outputs.front(), object)) return false;
    publish(shared_ / name, [&](const Sink& sink) { for_each_block(object, sink); });
    return fs::remove(object);
  } catch (const std::exception&) {
    return false;
  }
}

std::optional<Entry> KeptBackends::entry_of(const Access& hit) const {
  return cache_.find(key_of(fs::path(hit.path).filename()), [&](const Entry& candidate) {
    if (!fits_shared_input(candidate) || hash_file(hit.path).hex != candidate.outputs.front().hash)
      return false;
    // Another link may have replaced it since lld read it.
    const std::optional<FileVersion> now = version_of(hit.path);
    if (!now || now->inode != hit.version.inode || now->size != hit.version.size) return false;
    // One from before there was a server has no second copy, which is the one that is uploaded.
    if (cache_.has_remote() && !fs::exists(cache_.folder().blob(candidate.outputs.front().hash)))
      cache_.keep(hit.path);
    return true;
  });
}

bool KeptBackends::take_hit(const Access& hit, std::vector<Access>& restored) const {
  const std::optional<Entry> entry = entry_of(hit);
  if (!entry) return false;
  mark_used(hit.path);
  if (entry->outputs.size() == 1) return true;
  const Output& remarks = entry->outputs.back();
  // Its number is from another link, so a module of this one may have it too.
  const std::string file = backends_.remarks + remarks.path + "." + fs::path(hit.path).filename().string();
  restored.push_back({.seen = Seen::Written, .path = file});
  return cache_.restore(remarks, file);
}

bool KeptBackends::take_hits(LinkObservation& link) const {
  std::vector<Access> restored;
  bool all_intact = true;
  for (const Access& access : link.run.accesses) {
    if (access.seen != Seen::BackendHit) continue;
    ++link.backends_reused;
    if (take_hit(access, restored)) continue;
    all_intact = false;
    // lld's key has room for one object, but a bisection goes back and forth between a few.
    const std::string name = fs::path(access.path).filename();
    const std::optional<Entry> other = backends_.shared_input ? fitting_entry(name) : std::nullopt;
    if (!other || !bring_back(name, *other)) ::unlink(access.path.c_str());
  }
  link.run.accesses.insert(link.run.accesses.end(), restored.begin(), restored.end());
  return all_intact;
}

Strings KeptBackends::fetch_what_is_missing(const Observation& run) const {
  Strings missing;
  std::vector<Hash> keys;
  for (const Access& access : run.accesses) {
    const bool is_unfit = access.seen == Seen::BackendHit && !entry_of(access);
    if (is_unfit) ::unlink(access.path.c_str());
    if (!is_unfit && access.seen != Seen::BackendSkipped) continue;
    missing.push_back(fs::path(access.path).filename());
    keys.push_back(key_of(missing.back()));
  }
  cache_.fetch_entries(keys);

  std::map<std::string, Entry> found;
  std::vector<Output> outputs;
  for (const std::string& name : missing) {
    const std::optional<Entry> entry = fitting_entry(name);
    if (!entry) continue;
    found[name] = *entry;
    outputs.insert(outputs.end(), entry->outputs.begin(), entry->outputs.end());
  }
  cache_.fetch_absent(outputs);
  std::erase_if(missing, [&](const std::string& name) {
    return found.contains(name) && bring_back(name, found[name]);
  });
  return missing;
}

}  // namespace pgoloop::actions
