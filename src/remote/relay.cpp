#include "pgoloop/remote/relay.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cache_server.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/llvm_files.hpp"
#include "pgoloop/support/records.hpp"

namespace pgoloop::remote {
namespace {

constexpr std::size_t uploads_at_once = 4;
constexpr std::size_t downloads_of_a_call = 8;
constexpr std::size_t max_bundle_bytes = 256 << 20;
// After the build, uploads may go on for the longer of these.
constexpr double seconds_to_finish = 5;
constexpr double share_of_build_to_finish = 0.2;

// bazel-remote takes only names of 64 digits.
std::string name_on_server(const std::string& hash, std::string_view kind) {
  return hash + hash_bytes(kind).hex;
}

std::string bundle_name(const std::string& key) {
  return name_on_server(key, "pgoloop's entries, format 1");
}

std::string blob_name(const std::string& hash) {
  return name_on_server(hash, "pgoloop's blob, format 1");
}

// A fault of the local cache is a miss.
void for_each_at_once(const Strings& hashes, const std::stop_token& stop,
                      const std::function<void(const std::string&)>& fetch) {
  std::atomic<std::size_t> next = 0;
  const auto work = [&] {
    for (std::size_t index = next++; index < hashes.size() && !stop.stop_requested(); index = next++) {
      try {
        if (is_hash(hashes[index])) fetch(hashes[index]);
      } catch (const std::exception&) {
        continue;
      }
    }
  };
  std::vector<std::jthread> helpers;
  while (helpers.size() + 1 < std::min(hashes.size(), downloads_of_a_call)) helpers.emplace_back(work);
  work();
}

bool is_named_by_content(const fs::path& packed) {
  try {
    Hasher hasher;
    actions::unpack(packed, [&](std::string_view block) { hasher.add(block); });
    return hasher.finish().hex == packed.filename();
  } catch (const Error&) {
    return false;
  }
}

void note_damage(CacheServer& server) {
  server.note("damage", "sent something damaged, which was not used");
}

}  // namespace

Relay::Relay(const RemoteSettings& settings, actions::CacheFolder folder)
    : server_(CacheServer::named_by(settings)),
      folder_(std::move(folder)),
      calls_(std::bind_front(&Relay::answer, this)) {
  while (uploaders_.size() < uploads_at_once)
    uploaders_.emplace_back(std::bind_front(&Relay::upload_offers, this));
}

Relay::~Relay() {
  for (std::jthread& uploader : uploaders_) uploader.request_stop();
  server_.hang_up();
}

std::string Relay::address() const {
  return server_.can_read() ? calls_.address() : "";
}

bool Relay::is_first_time(const std::string& what) {
  const std::scoped_lock lock(mutex_);
  return seen_.insert(what).second;
}

std::string Relay::answer(const std::string& request, const std::stop_token& stop) {
  const actions::CacheCall call = records::decode<actions::CacheCall>(request).value();
  for_each_at_once(call.wanted_keys, stop, std::bind_front(&Relay::fetch_entries, this));
  for_each_at_once(call.wanted_blobs, stop, std::bind_front(&Relay::fetch_blob, this));
  if (is_hash(call.entry) && server_.can_write() && (is_first_time("entry " + call.entry) || call.is_new)) {
    const std::scoped_lock lock(mutex_);
    offers_.push_back(call);
    ++unfinished_offers_;
    changed_.notify_all();
  }
  return "";
}

// Nothing if the server did not answer. One that is absent or damaged is empty.
std::optional<Bundle> Relay::bundle_of(const std::string& key) {
  std::string bytes;
  const Lookup lookup = server_.get(bundle_name(key), [&](std::string_view block) {
    if (bytes.size() > max_bundle_bytes) throw failure("the entries are too large");
    bytes += block;
  });
  if (lookup == Lookup::Failed) return std::nullopt;
  if (lookup == Lookup::Absent) return Bundle();
  std::optional<Bundle> bundle = decode_bundle(bytes);
  if (!bundle) note_damage(server_);
  return bundle.value_or(Bundle());
}

// The shim checks what it reads too, so it does no harm that a damaged file is in place for a moment.
void Relay::keep_if_intact(const fs::path& file) {
  bytes_fetched_ += fs::file_size(file);
  if (is_named_by_content(file)) return;
  fs::remove(file);
  note_damage(server_);
}

void Relay::fetch_entries(const std::string& key) {
  if (!is_first_time("key " + key)) return;
  for (const BundledEntry& entry : bundle_of(key).value_or(Bundle())) {
    is_first_time("entry " + entry.name);
    const fs::path file = folder_.entries_of({key}) / entry.name;
    actions::publish(file, [&](const actions::Sink& sink) { sink(entry.bytes); });
    keep_if_intact(file);
  }
}

void Relay::fetch_blob(const std::string& hash) {
  actions::publish(folder_.blob(hash), [&](const actions::Sink& sink) {
    if (server_.get(blob_name(hash), sink) != Lookup::Found) throw failure("the server lacks it");
  });
  keep_if_intact(folder_.blob(hash));
}

bool Relay::put(const std::string& name, std::string_view bytes) {
  const bool is_stored = server_.put(name, bytes);
  if (is_stored) bytes_uploaded_ += bytes.size();
  return is_stored;
}

// A new entry is uploaded even if the server lists it, since it was made because a blob there was no good.
void Relay::upload(const actions::CacheCall& offer, const std::stop_token& stop) {
  const std::optional<Bundle> others = bundle_of(offer.key);
  // Without them, the upload would replace the entries of other machines.
  if (!others) return;
  if (!offer.is_new && std::ranges::count(*others, offer.entry, &BundledEntry::name) > 0) return;
  for (const std::string& hash : offer.blobs) {
    const auto blob = load_file(folder_.blob(hash));
    if (!blob || stop.stop_requested() || !put(blob_name(hash), (*blob)->getBuffer())) return;
  }
  const std::string entry = read_file(folder_.entries_of({offer.key}) / offer.entry);
  if (!stop.stop_requested()) put(bundle_name(offer.key), encode(with_newest({offer.entry, entry}, *others)));
}

void Relay::upload_offers(const std::stop_token& stop) {
  block_signals_in_this_thread();
  std::unique_lock lock(mutex_);
  while (changed_.wait(lock, stop, [&] { return !offers_.empty(); }) && !stop.stop_requested()) {
    const actions::CacheCall offer = std::move(offers_.front());
    offers_.pop_front();
    lock.unlock();
    try {
      if (server_.can_write()) upload(offer, stop);
    } catch (const std::exception& error) {
      server_.note("local", fmt::format("did not get an entry: {}", error.what()));
    }
    lock.lock();
    --unfinished_offers_;
    changed_.notify_all();
  }
}

Strings Relay::finish(const Tick& tick) {
  const double limit = std::max(seconds_to_finish, share_of_build_to_finish * lifetime_.seconds());
  for (const Stopwatch waited;; tick()) {
    std::unique_lock lock(mutex_);
    if (changed_.wait_for(lock, std::chrono::milliseconds(100), [&] { return unfinished_offers_ == 0; }))
      break;
    if (waited.seconds() < limit) continue;
    server_.note("late",
                 fmt::format("is slow, and still lacks {}; a later build that reuses them uploads them",
                             counted(unfinished_offers_, "action")));
    break;
  }
  return server_.take_notes();
}

Strings Relay::traffic() const {
  Strings parts;
  if (bytes_fetched_ > 0) parts.push_back(format_bytes(bytes_fetched_) + " fetched");
  if (bytes_uploaded_ > 0) parts.push_back(format_bytes(bytes_uploaded_) + " uploaded");
  return parts;
}

}  // namespace pgoloop::remote
