#include "pgoloop/buildsys/borrowed_tree.hpp"

#include "shim_setup.hpp"

namespace pgoloop::buildsys {

BorrowedTree::BorrowedTree(const BuildSite& site, const BuildSystem& system)
    : tree_(site.tree),
      turn_(FileLock::acquire(tree_.root / "borrowed", LockMode::Exclusive, {})),
      environment_(build_environment(site, system)),
      log_bytes_(fs::file_size(tree_.commands())) {
  environment_.erase("PGOLOOP_BUILD");
}

BorrowedTree::~BorrowedTree() {
  std::error_code gone;
  fs::resize_file(tree_.commands(), log_bytes_, gone);
  fs::resize_file(tree_.reads(), 0, gone);
}

}  // namespace pgoloop::buildsys
