#include "pgoloop/actions/cache.hpp"

#include <fcntl.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <set>

#include "pgoloop/actions/packed_files.hpp"
#include "pgoloop/support/error.hpp"
#include "pgoloop/support/local_calls.hpp"
#include "pgoloop/support/records.hpp"

namespace pgoloop::actions {
namespace {

// An entry's file is a Head, and then that many Inputs and Outputs.
struct Head {
  std::string key;
  std::size_t inputs = 0;
  std::size_t outputs = 0;
  // In hexadecimal, since a record cannot hold a NUL.
  std::string output;
  std::string errors;
  std::string finding;

  void fields(const auto& visit) {
    visit("key", key);
    visit("inputs", inputs);
    visit("outputs", outputs);
    visit("output", output);
    visit("errors", errors);
    visit("finding", finding);
  }
};

template <typename Record>
std::vector<Record> take_records(std::string_view& text, std::size_t count) {
  constexpr std::string_view end_of_record("\0\0", 2);
  std::vector<Record> taken;
  records::Reader<Record> reader;
  while (taken.size() < count) {
    const std::size_t end = text.find(end_of_record);
    if (end == std::string_view::npos) throw failure("the entry is cut short");
    reader.add(text.substr(0, end + end_of_record.size()),
               [&](Record record) { taken.push_back(std::move(record)); });
    text.remove_prefix(end + end_of_record.size());
  }
  return taken;
}

Entry read_entry(const fs::path& file, const Hash& key) {
  std::string bytes;
  unpack(file, [&](std::string_view block) { bytes += block; });
  std::string_view rest = bytes;
  const Head head = take_records<Head>(rest, 1).front();
  if (head.key != key.hex) throw failure("the entry is another key's");
  Entry entry{.printed = {llvm::fromHex(head.output), llvm::fromHex(head.errors)}, .finding = head.finding};
  entry.inputs = take_records<Input>(rest, head.inputs);
  entry.outputs = take_records<Output>(rest, head.outputs);
  return entry;
}

std::vector<fs::path> last_used_first(const fs::path& folder) {
  std::vector<std::pair<fs::file_time_type, fs::path>> dated;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, gone))
    dated.emplace_back(entry.last_write_time(gone), entry.path());
  std::ranges::sort(dated, std::greater<>());
  std::vector<fs::path> files;
  for (const auto& [time, file] : dated) files.push_back(file);
  return files;
}

}  // namespace

void Cache::call(const CacheCall& request) const {
  if (has_remote()) LocalCall(remote_, records::encode(request)).answer();
}

void Cache::fetch_entries(const std::vector<Hash>& keys) const {
  CacheCall request;
  for (const Hash& key : keys) request.wanted_keys.push_back(key.hex);
  call(request);
}

void Cache::fetch_absent(const std::vector<Output>& outputs) const {
  CacheCall request;
  for (const Output& output : outputs) {
    if (::access(folder_.blob(output.hash).c_str(), F_OK) != 0) request.wanted_blobs.push_back(output.hash);
  }
  call(request);
}

void Cache::offer(const Hash& key, const fs::path& file, const Entry& entry, bool is_new) const {
  CacheCall request{.key = key.hex, .entry = file.filename(), .is_new = is_new};
  for (const Output& output : entry.outputs) request.blobs.push_back(output.hash);
  call(request);
}

std::optional<Entry> Cache::find(const Hash& key, const std::function<bool(const Entry&)>& fits) const {
  std::set<fs::path> tried;
  const auto look = [&]() -> std::optional<Entry> {
    for (const fs::path& file : last_used_first(folder_.entries_of(key))) {
      if (!tried.insert(file).second) continue;
      try {
        Entry entry = read_entry(file, key);
        if (!fits(entry)) continue;
        mark_used(file);
        offer(key, file, entry, false);
        return entry;
      } catch (const std::exception&) {
        tried.erase(file);
      }
    }
    return std::nullopt;
  };
  if (std::optional<Entry> local = look(); local || !has_remote()) return local;
  fetch_entries({key});
  return look();
}

void Cache::add(const Hash& key, const Entry& entry) const {
  std::string text = records::encode(Head{.key = key.hex,
                                          .inputs = entry.inputs.size(),
                                          .outputs = entry.outputs.size(),
                                          .output = llvm::toHex(entry.printed.output),
                                          .errors = llvm::toHex(entry.printed.errors),
                                          .finding = entry.finding});
  for (const Input& input : entry.inputs) text += records::encode(input);
  for (const Output& output : entry.outputs) text += records::encode(output);
  try {
    const fs::path folder = folder_.entries_of(key);
    const std::vector<fs::path> others = last_used_first(folder);
    for (std::size_t i = max_entries_of_a_key - 1; i < others.size(); ++i) fs::remove(others[i]);
    const fs::path file = folder / hash_bytes(text).hex;
    publish_packed(file, [&](const Sink& sink) { sink(text); });
    offer(key, file, entry, true);
  } catch (const std::exception&) {
    return;
  }
}

std::optional<Output> Cache::keep(const fs::path& file) const {
  try {
    Output output{file, hash_file(file).hex, ::access(file.c_str(), X_OK) == 0};
    // Written even if it is there, since that one may be damaged.
    publish_packed(folder_.blob(output.hash), [&](const Sink& sink) { for_each_block(file, sink); });
    return output;
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

bool Cache::restore(const Output& output, const fs::path& file) const {
  if (unpack_output(output, file)) return true;
  call({.wanted_blobs = {output.hash}});
  return has_remote() && unpack_output(output, file);
}

bool Cache::unpack_output(const Output& output, const fs::path& file) const {
  try {
    // The old file may have other names, or be running.
    ::unlink(file.c_str());
    const Descriptor out(
        ::open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, output.executable ? 0777 : 0666));
    if (!out) return false;
    Hasher hasher;
    unpack(folder_.blob(output.hash), [&](std::string_view block) {
      hasher.add(block);
      write_all(out.get(), block, file);
    });
    mark_used(folder_.blob(output.hash));
    return hasher.finish().hex == output.hash;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace pgoloop::actions
