// A stage is a struct whose members are its inputs. Job::run() gives its output, either by running it
// or from an earlier run that had the same key.
//
//   struct CountLines {
//     static constexpr const char* kind = "count";
//     using Output = std::size_t;               // anything that support/document.hpp can write
//
//     Hash file;
//
//     void key(Key& key) const { key("file", file); }
//     Output run(Workplace& place) const;
//   };
//
// A stage may also have name(), if it is not to be shown as its kind, and
// what_changed(const Earlier&, const Output&), for what a key cannot say: whether the files that an
// earlier run turned out to read, and those that it made, are unchanged. One that can tell its output
// without running may have predict(), so that a dry run can look past it.
#pragma once

#include <map>
#include <set>

#include "pgoloop/store/stages.hpp"
#include "pgoloop/support/document.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop::engine {

// The inputs that a stage's output rests on, by name. Only their hashes are kept, so they may be secret.
// A name is shown to the user, as in "the toolchain changed".
class Key {
 public:
  using Hashes = std::map<std::string, Hash>;
  struct Parts {
    Hashes inputs;
    Hashes settings;

    void fields(auto& field) {
      field("inputs", inputs);
      field("settings", settings);
    }
  };

  template <typename T>
  void operator()(const std::string& name, const T& value) {
    parts_.inputs[name] = hash_bytes(exact_text(value));
  }

  // An input that follows from settings. When it changes, those of them that changed are named in its place.
  template <typename T>
  void derived(const std::string& name, const T& value) {
    (*this)(name, value);
    derived_.insert(name);
  }
  // It is no part of the key.
  template <typename T>
  void setting(const std::string& name, const T& value) {
    parts_.settings[name] = hash_bytes(exact_text(value));
  }

  // The items are stored, so that those which were added or removed can be named.
  void list(const std::string& name, const Strings& items) {
    lists_[name] = join(items, {"\0", 1});
    parts_.inputs[name] = hash_bytes(lists_[name]);
  }

  Hash hash() const { return hash_bytes(exact_text(parts_.inputs)); }
  const Parts& parts() const { return parts_; }
  const std::map<std::string, std::string>& lists() const { return lists_; }
  bool is_derived(const std::string& name) const { return derived_.contains(name); }

 private:
  Parts parts_;
  std::set<std::string> derived_;
  std::map<std::string, std::string> lists_;
};

// Why an earlier run cannot be reused, as in "main.c changed". Nothing if it can.
using Change = std::optional<std::string>;

// A finished run of a stage that has the same key.
struct Earlier {
  const store::Store& store;
  StageId id{};
  // The daemon tries an interrupted job again. Then the job's own earlier work may stay, even where
  // the job was asked to redo it.
  bool is_of_this_job = false;

  std::vector<store::Dependency> dependencies() const { return dependencies_of(store, id); }
};

// What the store keeps of a run of a stage.
struct StageResult {
  std::string summary;  // its line of progress
  Strings notes;        // for the user, also when it is reused
  bool reusable = true;
  Document output;

  void fields(auto& field) {
    field("summary", summary);
    field("notes", notes);
    field("reusable", reusable);
    field("output", output);
  }
};

// Where a stage runs, and where it leaves all that is not its output.
struct Workplace {
  store::Store& store;
  StageId id{};
  fs::path directory;  // new and its own, and kept for as long as a generation uses the stage
  fs::path log;
  Tick tick;  // to call while it waits: shows progress, and throws if the job is cancelled

  // Tells the user something that is about this run alone, and so is not repeated when the stage is reused.
  std::function<void(const std::string&)> mention;

  // In place of the log's last line, unless it gives an empty one.
  std::function<std::string()> progress;
  // A line that has one of these stays in the log when that grows too long.
  Strings log_marks;
  bool limits_log = true;  // while it runs, and not only at its end

  StageResult result;
  store::StageTraces traces;

  // Stores a file by its content, for as long as the stage is kept.
  Hash keep(const fs::path& file) { return traces.objects.emplace_back(store.put_object(file)); }
  void keep(const Hash& object) { traces.objects.push_back(object); }
  void summarize(const std::string& summary) { result.summary = summary; }
  void note(const std::string& message) { result.notes.push_back(message); }
  void note(const Strings& messages) { append(result.notes, messages); }
  void forbid_reuse() { result.reusable = false; }
};

template <typename S>
concept Stage = requires(const S& stage, Key& key, Workplace& place) {
  { S::kind } -> std::convertible_to<std::string>;
  stage.key(key);
  { stage.run(place) } -> std::same_as<typename S::Output>;
};

// The output of a stage that has nothing to give but its success.
struct Nothing {
  void fields(auto&) {}
};

inline StageResult result_of(const store::FinishedStage& stage) {
  return Document::parse(stage.result).as<StageResult>();
}

}  // namespace pgoloop::engine
