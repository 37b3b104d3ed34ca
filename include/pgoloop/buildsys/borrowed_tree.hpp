// A finished build tree, in which the project's tests or its install step may compile and link some more.
#pragma once

#include "pgoloop/buildsys/build_system.hpp"
#include "pgoloop/support/file_lock.hpp"

namespace pgoloop::buildsys {

class BorrowedTree {
 public:
  // Waits until nobody else has it.
  BorrowedTree(const BuildSite& site, const BuildSystem& system);
  BorrowedTree(const BorrowedTree&) = delete;
  BorrowedTree& operator=(const BorrowedTree&) = delete;
  // Cuts the tree's log back, since that is the record of its build alone.
  ~BorrowedTree();

  // As the build had it, but for $PGOLOOP_BUILD.
  const Environment& environment() const { return environment_; }

 private:
  shim::TreeLayout tree_;
  FileLock turn_;
  Environment environment_;
  std::uintmax_t log_bytes_;
};

}  // namespace pgoloop::buildsys
