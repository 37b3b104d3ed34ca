// The hashes of all that an install step could take: the files of an optimized build's tree and, if that
// was no copy, of the project. What the step reads is held to them.
#pragma once

#include "pgoloop/buildsys/build_system.hpp"
#include "pgoloop/support/hash.hpp"

namespace pgoloop::buildsys {

class Seal {
 public:
  static void make(const shim::TreeLayout& tree, const source::SourceTree& project, bool built_in_copy);
  // It is empty for a tree that was never sealed.
  explicit Seal(shim::TreeLayout tree);

  // The tree's own files but those that somebody has written to since, with the seal among them if that is
  // damaged.
  static std::map<fs::path, Hash> own_files(const shim::TreeLayout& tree);
  // A tree with this mark is not used for another generation.
  static void mark_broken(const shim::TreeLayout& tree);
  static bool is_sound(const shim::TreeLayout& tree);
  static bool is_sealed(const shim::TreeLayout& tree);

  bool has_moved() const { return !entries_.empty() && head_.root != tree_.root; }

  // Starts to note what is read. `project` may be another checkout than the one that was built.
  void watch(const fs::path& project);
  // Throws if a file was read since then that is not as it was sealed.
  void check_reads();
  // For what the project's own steps have changed in the tree, since this object was made.
  void accept_own_changes();
  // For copies that a later run has renewed from the project. They are no damage, but must not be installed.
  void disown(const std::set<fs::path>& copies);

  // The checkout that was built in place, with the files that it had.
  source::SourceTree project() const;
  [[noreturn]] void refuse_source(const fs::path& file, const std::string& change) const;

 private:
  enum class Home { Tree, Project, Link };  // a link is in the tree, and has what the project has

  struct Head {
    std::string root;
    std::string project;

    void fields(const auto& visit) {
      visit("root", root);
      visit("project", project);
    }
  };

  struct Entry {
    Home home = Home::Tree;
    std::string path;
    std::string stamp;  // its size and time
    std::string hash;   // none for a large file of the project, which may be training data

    void fields(const auto& visit) {
      visit("home", home);
      visit("path", path);
      visit("stamp", stamp);
      visit("hash", hash);
    }
  };

  fs::path file_of(const Entry& entry) const;
  void add(Home home, const std::string& path);
  void measure(Entry& entry) const;
  bool was_written_lately(const Entry& entry) const;
  [[noreturn]] void refuse_damaged(const fs::path& file, const std::string& fault) const;
  void save() const;

  shim::TreeLayout tree_;
  Head head_;
  std::vector<Entry> entries_;
  timespec opened_ = {};
  std::map<fs::path, const Entry*> watched_;
  std::optional<AccessWatch> watch_;
};

}  // namespace pgoloop::buildsys
