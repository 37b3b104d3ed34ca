#include "pgoloop/toolchain/option_set.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pgoloop/support/error.hpp"

namespace pgoloop {
namespace {

// -Xlinker, because -Wl would split a path at its commas.
void add_linker_arguments(Strings& flags, const Strings& arguments) {
  for (const std::string& argument : arguments) append(flags, {"-Xlinker", argument});
}

// Counter settings are LLVM options, not driver flags: context-sensitive counters are placed in
// postlink, where the driver's flags are ignored.
Strings llvm_arguments(const OptionSet& options) {
  Strings arguments;
  if (options.instrumentation != Instrumentation::None) {
    arguments.push_back(fmt::format("-vp-counters-per-site={}", options.counters.value_counters));
    if (options.counters.continuous) arguments.emplace_back("-runtime-counter-relocation");
    if (options.counters.atomic) arguments.emplace_back("-instrprof-atomic-counter-update-all");
  }
  // A continuous raw file has no values, and LLVM cannot read one that has sites for them. The build that
  // uses such a profile would warn of each missing site.
  if (options.counters.continuous) arguments.emplace_back("-disable-vp");
  if (options.record_inlines)
    append(arguments, {"-annotate-inline-phase", "-annotate-sample-profile-inline-phase"});
  for (const LlvmOption& option : options.llvm) arguments.push_back(option.spelled());
  return arguments;
}

Strings flags_for_both_phases(const OptionSet& options) {
  Strings flags;
  if (options.lto != Lto::None) flags.emplace_back("-flto=thin");
  if (options.lto == Lto::Fat) flags.emplace_back("-ffat-lto-objects");
  if (const auto& profile = options.profile) {
    flags.push_back((is_sampled(profile->kind) ? "-fprofile-sample-use=" : "-fprofile-use=") +
                    profile->file.string());
  }
  if (options.instrumentation == Instrumentation::Ir) flags.emplace_back("-fprofile-generate");
  if (options.instrumentation == Instrumentation::ContextSensitive)
    flags.emplace_back("-fcs-profile-generate");
  return flags;
}

}  // namespace

LlvmOption LlvmOption::parse(std::string_view text, std::string origin) {
  std::string_view rest = trim(text);
  if (rest.starts_with("-mllvm ") || rest.starts_with("-mllvm=")) rest = trim(rest.substr(7));
  rest.remove_prefix(std::min(rest.find_first_not_of('-'), rest.size()));
  const std::size_t equals = rest.find('=');
  LlvmOption option{.name = std::string(rest.substr(0, equals)), .origin = std::move(origin)};
  if (equals != std::string_view::npos) option.value = rest.substr(equals + 1);
  if (option.name.empty() || option.name == "mllvm" || contains(option.name, " ")) {
    throw bad_input(fmt::format("{}: '{}' is not one LLVM option", option.origin, printable(text)),
                    "write each as -name or -name=value, without -mllvm");
  }
  return option;
}

std::string LlvmOption::spelled() const {
  return "-" + name + (value ? "=" + *value : "");
}

void OptionSet::set(const LlvmOption& option) {
  std::erase_if(llvm, [&](const LlvmOption& other) { return other.name == option.name; });
  llvm.push_back(option);
}

bool OptionSet::has(std::string_view name) const {
  return std::ranges::find(llvm, name, &LlvmOption::name) != llvm.end();
}

Strings OptionSet::prelink_defaults() const {
  return anchors == SampleAnchors::None ? Strings{} : Strings{"-gline-tables-only"};
}

Strings OptionSet::postlink_defaults() const {
  // These make lld do as GNU ld, which most projects are written against: a version script may name missing
  // symbols, a section that is used only through its bounds is kept, and an archive may define a common
  // symbol.
  return {"-Wl,--undefined-version", "-Wl,-z,nostart-stop-gc", "-Wl,--fortran-common"};
}

Strings OptionSet::prelink_flags() const {
  Strings flags = flags_for_both_phases(*this);
  if (profile) {
    // A profile that is a little out of date must not fail a -Werror build.
    append(flags, {"-Wbackend-plugin", "-Wno-error=backend-plugin", "-Wno-error=profile-instr-out-of-date",
                   "-Wno-profile-instr-unprofiled"});
  }
  if (anchors != SampleAnchors::None) {
    append(flags, {"-fdebug-info-for-profiling", "-funique-internal-linkage-names"});
  }
  if (frame_pointers) append(flags, {"-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"});
  if (profile) {
    // Staleness is read from these. Postlink's figures would count inlined code again.
    append(flags, {"-mllvm", is_sampled(profile->kind) ? "-report-profile-staleness"
                                                       : "-no-pgo-warn-mismatch-comdat-weak=0"});
  }
  if (anchors == SampleAnchors::Probes) flags.emplace_back("-fpseudo-probe-for-profiling");
  if (record_inlines) {
    // The last one names each frame of a call site by its symbol; it emits no debug information.
    append(flags, {"-fsave-optimization-record=yaml", "-foptimization-record-passes=inline",
                   "-fdebug-info-for-profiling"});
    // This is slow, so hotness is worked out from the bitcode wherever there is some.
    if (profile && lto == Lto::None) flags.emplace_back("-fdiagnostics-show-hotness");
  }
  for (const std::string& argument : llvm_arguments(*this)) append(flags, {"-mllvm", argument});
  for (const std::string& argument : replay.prelink_options) append(flags, {"-mllvm", argument});
  return flags;
}

Strings OptionSet::location_flags() {
  // The pattern matches no pass. The other flag names each frame of a call site by its symbol.
  return {"-Rpass=^$", "-fdebug-info-for-profiling"};
}

Strings OptionSet::front_end_flags() const {
  // Machine code is made with settings that only the front end knows, such as the language's.
  if (lto == Lto::None || (profile && profile->kind == ProfileKind::FrontEnd)) return {};
  // The order of each value's uses decides ties in later passes.
  Strings flags = {"-flto=thin",           "-emit-llvm", "-Xclang",
                   "-disable-llvm-passes", "-Xclang",    "-emit-llvm-uselists"};
  if (anchors != SampleAnchors::None) {
    // The profile is not read. Naming one marks the functions for the sample loader.
    append(flags, {"-funique-internal-linkage-names", "-Xclang", "-fprofile-sample-use=/dev/null"});
  }
  if (anchors == SampleAnchors::Probes) flags.emplace_back("-fpseudo-probe-for-profiling");
  if (frame_pointers) append(flags, {"-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"});
  return flags;
}

Strings OptionSet::postlink_flags() const {
  Strings flags = flags_for_both_phases(*this);
  // Without it, lld would take a fat object's machine code.
  if (lto == Lto::Thin && !fat_libraries.empty()) flags.emplace_back("-ffat-lto-objects");
  add_linker_arguments(flags, {"--build-id=sha1"});
  add_linker_arguments(flags, linker_options);
  if (profile) add_linker_arguments(flags, {"--no-fatal-warnings", "-zkeep-text-section-prefix"});
  if (record_inlines)
    add_linker_arguments(flags, {"--opt-remarks-format", "yaml", "--opt-remarks-passes", "inline"});
  // Only this spelling is part of the ThinLTO cache's key.
  for (const std::string& argument : llvm_arguments(*this)) add_linker_arguments(flags, {"-mllvm", argument});
  for (const std::string& argument : replay.postlink_options)
    add_linker_arguments(flags, {"-mllvm", argument});
  return flags;
}

Strings OptionSet::own_linker_flags() const {
  Strings flags = flags_for_both_phases(without_lto());
  add_linker_arguments(flags, {"--build-id=sha1"});
  if (std::ranges::count(linker_options, "--emit-relocs") > 0) add_linker_arguments(flags, {"--emit-relocs"});
  return flags;
}

Strings OptionSet::program_flags() const {
  Strings flags;
  // A program may leave all its allocating to libraries.
  if (!allocator_library.empty())
    flags.push_back(fmt::format("-Wl,--push-state,--no-as-needed,-l:{},--pop-state", allocator_library));
  if (runtime.static_cxx)
    append(flags, {"-static-libstdc++", "-Wl,--exclude-libs=libstdc++.a:libc++.a:libc++abi.a"});
  if (runtime.huge_pages) flags.emplace_back("-Wl,-z,max-page-size=0x200000,-z,separate-code");
  return flags;
}

Strings OptionSet::library_flags() const {
  // An inline function is weak, and must keep one address in all files.
  return runtime.direct_binding ? Strings{"-Wl,-Bsymbolic-non-weak-functions"} : Strings();
}

OptionSet OptionSet::without_lto() const {
  OptionSet lesser = *this;
  lesser.lto = Lto::None;
  return lesser;
}

OptionSet OptionSet::without_profile() const {
  return {.frame_pointers = frame_pointers, .record_inlines = record_inlines, .llvm = llvm, .lto = lto};
}

Strings OptionSet::dispensable_flags() const {
  // It renames static functions, which an alias or assembly may name.
  return anchors == SampleAnchors::None ? Strings() : Strings{"-funique-internal-linkage-names"};
}

Strings OptionSet::distributed_backend_flags() const {
  Strings flags;
  for (const std::string& argument : llvm_arguments(*this)) {
    add_linker_arguments(
        flags, {"--thinlto-remote-compiler-arg=-mllvm", "--thinlto-remote-compiler-arg=" + argument});
  }
  return flags;
}

Strings OptionSet::conflicting_flags() const {
  if (anchors == SampleAnchors::None && std::ranges::count(linker_options, "--emit-relocs") == 0) return {};
  Strings flags = {"-g0", "-s", "-Wl,-s", "-Wl,-S", "-Wl,--strip-all", "-Wl,--strip-debug"};
  // Samples are matched to code wherever the binary is, and its .dwo files are not.
  if (anchors != SampleAnchors::None)
    append(flags, {"-gsplit-dwarf", "-gsplit-dwarf=split", "-gsplit-dwarf=single"});
  return flags;
}

std::string OptionSet::link_support_source() const {
  if (instrumentation != Instrumentation::ContextSensitive || !counters.continuous) return {};
  // Postlink defines this symbol too late for the runtime's weak reference to see it.
  return "__attribute__((visibility(\"hidden\"))) long __llvm_profile_counter_bias;\n";
}

}  // namespace pgoloop
