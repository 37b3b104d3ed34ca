// How generation B differs from generation A (docs/compare.md). Text, Markdown, HTML and JSON are
// all views of this.
#pragma once

#include "pgoloop/compare/decisions.hpp"
#include "pgoloop/compare/flame.hpp"
#include "pgoloop/model/build.hpp"
#include "pgoloop/model/speed.hpp"
#include "pgoloop/model/training.hpp"
#include "pgoloop/support/document.hpp"

namespace pgoloop {

// A generation, or a profile file, which has only a name and a kind.
struct ComparedSide {
  std::string name;
  std::optional<GenerationId> generation;
  std::optional<std::string> recipe;
  Strings labels;
  std::optional<ProfileKind> profile_kind;
  std::optional<StalenessReport> staleness;

  void fields(auto& field) {
    field("name", name);
    field("generation", generation);
    field("recipe", recipe);
    field("labels", labels);
    field("profile_kind", profile_kind);
    field("staleness", staleness);
  }
};

// The values have the setting's own type, and are only ever shown.
struct SettingChange {
  std::string key;
  Document a = Document::null();
  Document b = Document::null();

  void fields(auto& field) {
    field("key", key);
    field("a", a);
    field("b", b);
  }
};

// A figure of one function or calling context, on each side.
template <typename Figure>
struct FunctionChange {
  std::string name;
  Figure a = 0;
  Figure b = 0;

  void fields(auto& field) {
    field("name", name);
    field("a", a);
    field("b", b);
  }
};

struct ProfileChanges {
  double overlap = 0;
  std::string overlap_of;  // "counts" or "functions"
  std::vector<FunctionChange<double>> functions;
  std::vector<FunctionChange<double>> contexts;
  // For the views alone.
  bool count_alike = true;  // else the lists are empty
  std::size_t functions_in_all = 0;
  std::size_t contexts_in_all = 0;

  void fields(auto& field) {
    field("overlap", overlap);
    field("overlap_of", overlap_of);
    field("functions", functions);
    field("contexts", contexts);
  }
};

struct SideSize {
  CodeSizes sections;

  void fields(auto& field) {
    field.derived("code", sections.total());
    sections.fields(field);
  }
};

struct SizeChanges {
  SideSize a;
  SideSize b;
  double growth = 0;
  std::vector<FunctionChange<std::int64_t>> functions;
  std::size_t functions_in_all = 0;  // for the views alone

  void fields(auto& field) {
    field("a", a);
    field("b", b);
    field("growth", growth);
    field("functions", functions);
  }
};

struct CallSiteChange {
  compare::SiteChange site;
  std::optional<std::string> source;  // its line, if the file has not changed since

  void fields(auto& field) {
    field("change", site.change);
    field("a", site.a);
    field("b", site.b);
    field("callee", site.callee);
    field("function", site.function);
    field("file", site.file);
    field("line", site.line);
    field("source", source);
    field("reason", site.reason);
    field("heat", site.heat);
  }
};

struct InlineChanges {
  std::size_t gained = 0;
  std::size_t lost = 0;
  std::size_t moved = 0;
  std::size_t same = 0;
  std::vector<CallSiteChange> sites;

  void fields(auto& field) {
    field("gained", gained);
    field("lost", lost);
    field("moved", moved);
    field("same", same);
    field("sites", sites);
  }
};

// A built with B's source, or with B's profile, against A itself.
struct CrossedBuild {
  GenerationId generation{};
  std::optional<SpeedReport> speed;
  double growth = 0;

  void fields(auto& field) {
    field("generation", generation);
    field("speed", speed);
    field("growth", growth);
  }
};

enum class Blame { Neither, Source, Profile, Both };
inline const Strings& names_of(Blame) {
  static const Strings names = {"neither", "source", "profile", "both"};
  return names;
}

struct Isolation {
  Blame blame = Blame::Neither;
  std::string by;  // "speed", "size", or "inputs" if nothing had to be built
  std::optional<CrossedBuild> source;
  std::optional<CrossedBuild> profile;

  void fields(auto& field) {
    field("blame", blame);
    field("by", by);
    field("source", source);
    field("profile", profile);
  }
};

// A part is empty if one of the sides has nothing to compare; `left_out` then says so.
struct Comparison {
  ComparedSide a;
  ComparedSide b;
  std::optional<SpeedReport> speed;
  std::optional<std::vector<SettingChange>> settings;
  std::optional<Strings> changed_files;
  std::optional<ProfileChanges> profile;
  std::optional<SizeChanges> size;
  std::optional<InlineChanges> inlines;
  Strings left_out;
  std::optional<Isolation> isolation;
  std::vector<compare::FlameGraph> flames;  // for the page alone

  void fields(auto& field) {
    field("a", a);
    field("b", b);
    field("speed", speed);
    field("settings", settings);
    field("changed_files", changed_files);
    field("profile", profile);
    field("size", size);
    field("inlines", inlines);
    field("left_out", left_out);
    field.if_set("isolation", isolation);
  }
};

}  // namespace pgoloop
