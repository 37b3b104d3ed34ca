#include "pgoloop/profile/newer_llvm.hpp"

#include <gtest/gtest.h>
#include <llvm/IR/Constants.h>

#include "pgoloop/profile/bitcode.hpp"
#include "pgoloop/support/process.hpp"

namespace pgoloop::profile {
namespace {

TEST(NewerLlvm, TheToolchainShowsWhatOurOwnReaderDoes) {
  const TemporaryDirectory folder;
  const fs::path source = folder.path() / "größe.c";
  const fs::path object = folder.path() / "a.o";
  write_file(
      source,
      "int elsewhere(int); int größe(int x) { return x ? elsewhere(x) : 1; } int main(void) { return 0; }");
  ASSERT_TRUE(capture({find_toolchain("clang-22").clang, "-O1", "-g", "-flto=thin",
                       "-fpseudo-probe-for-profiling", "-c", source, "-o", object})
                  .exit.ok());

  const LazyModule own(object);
  ASSERT_FALSE(llvm::errorToBool(own.get()->materializeAll()));
  std::map<std::string, std::uint64_t> checksums;
  for (const llvm::MDNode* node : own.get()->getNamedMetadata("llvm.pseudo_probe_desc")->operands()) {
    checksums[llvm::cast<llvm::MDString>(node->getOperand(2))->getString().str()] =
        llvm::mdconst::extract<llvm::ConstantInt>(node->getOperand(1))->getZExtValue();
  }
  const ModuleOutline outline = outline_by_toolchain(object).value();
  EXPECT_EQ(outline.source, source);
  EXPECT_EQ(outline.functions, (Strings{"größe", "main"}));
  EXPECT_EQ(outline.probe_checksums, checksums);
  EXPECT_FALSE(outline_by_toolchain(source));
}

}  // namespace
}  // namespace pgoloop::profile
