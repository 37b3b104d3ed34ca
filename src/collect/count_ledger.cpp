#include "pgoloop/collect/count_ledger.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/printf.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "count_guard.hpp"
#include "pgoloop/collect/counters.hpp"
#include "pgoloop/support/error.hpp"

namespace pgoloop::collect {

namespace {

std::multimap<std::string, LedgerEntry> entries_in(const fs::path& folder) {
  Ledger ledger = {};
  read_head(folder / ledger_file_name, sizeof ledger).copy(reinterpret_cast<char*>(&ledger), sizeof ledger);
  std::multimap<std::string, LedgerEntry> entries;
  for (const LedgerEntry& entry : ledger.entries) {
    if (entry.name_hash != 0)
      entries.emplace(printable({entry.name, ::strnlen(entry.name, sizeof entry.name)}), entry);
  }
  return entries;
}

// The entries of one program are next to each other.
void add_once(Strings& programs, const std::string& program) {
  if (programs.empty() || programs.back() != program) programs.push_back(program);
}

}  // namespace

CountLedger::CountLedger(const Toolchain& toolchain, const fs::path& raw_directory,
                         const CounterSettings& settings)
    : folder_(fmt::sprintf(ledger_folder_format, ::getpid())) {
  // An earlier process with this id may have been killed.
  std::error_code not_ours;
  fs::remove_all(folder_, not_ours);
  if (::mkdir(folder_.c_str(), 0700) != 0) throw os_error("create", folder_.string());
  Ledger ledger = {.is_continuous = settings.continuous ? 1U : 0U};
  const std::string prefix = (raw_directory.empty() ? folder_ : raw_directory).string() + "/";
  prefix.copy(ledger.raw_prefix, sizeof ledger.raw_prefix - 1);
  counter_pattern(toolchain, settings).copy(ledger.pattern, sizeof ledger.pattern - 1);
  write_file(folder_ / ledger_file_name, {reinterpret_cast<const char*>(&ledger), sizeof ledger});
  fs::permissions(folder_ / ledger_file_name, fs::perms(0666));
  fs::permissions(folder_, fs::perms(01733));
}

CountLedger::~CountLedger() {
  std::error_code gone;
  fs::remove_all(folder_, gone);
}

void CountLedger::clear() const {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    if (entry.path().filename() != ledger_file_name) fs::remove_all(entry);
  }
  std::string ledger = read_head(folder_ / ledger_file_name, offsetof(Ledger, entries));
  ledger.resize(sizeof(Ledger));
  write_all(open_file(folder_ / ledger_file_name, O_WRONLY).get(), ledger, folder_ / ledger_file_name);
}

Strings CountLedger::silent_programs() const {
  Strings programs;
  for (const auto& [program, entry] : entries_in(folder_)) {
    const bool all_were_cut_short = entry.started > 0 && entry.finished == 0;
    if (all_were_cut_short || (entry.started == 0 && entry.diverted > 0)) add_once(programs, program);
  }
  return programs;
}

std::optional<std::string> CountLedger::losses(const fs::path& log) const {
  for (const auto& [program, entry] : entries_in(folder_)) {
    if (entry.failed > 0)
      return fmt::format("{} could not write its counts at exit: {}", program, std::strerror(entry.error));
  }
  std::optional<std::string> complaint;
  for_each_line(log, [&](std::string_view line) {
    constexpr std::size_t max_columns = 300;
    const std::size_t at = line.find("LLVM Profile Error: ");
    if (!complaint && at != std::string_view::npos && !line.starts_with("$ "))
      complaint = "a process could not write its counts: " + printable(line.substr(at, max_columns));
  });
  return complaint;
}

Strings CountLedger::notes() const {
  constexpr std::size_t max_named = 5;
  Strings cut_short;
  Strings diverted;
  for (const auto& [program, entry] : entries_in(folder_)) {
    if (entry.finished < entry.started) add_once(cut_short, program);
    if (entry.diverted > 0) add_once(diverted, program);
  }
  Strings notes;
  if (!cut_short.empty()) {
    notes.push_back(
        fmt::format("some processes of {} ended by a signal, _exit or exec, and so wrote no counts; if their "
                    "work matters, set continuous = true under [instrument]",
                    join_first(cut_short, max_named)));
  }
  if (!diverted.empty()) {
    notes.push_back(fmt::format(
        "some processes of {} had an LLVM_PROFILE_FILE of their own, so their counts are left out",
        join_first(diverted, max_named)));
  }
  return notes;
}

}  // namespace pgoloop::collect
