// Each command is declared, with its arguments, in the file of its name.
#pragma once

#include "pgoloop/cli/command.hpp"

namespace pgoloop::cli {

constexpr const char* generation_help = "A number, a label, latest or previous (default: latest)";

void add_archive(Command& root);
void add_audit(Command& root);
void add_await_all(Command& root);
void add_compare(Command& root);
void add_coverage(Command& root);
void add_daemon(Command& root);
void add_doctor(Command& root);
void add_exec(Command& root);
void add_gc(Command& root);
void add_init(Command& root);
void add_inlines(Command& root);
void add_install(Command& root);
void add_jobs(Command& root);
void add_label(Command& root);
void add_list(Command& root);
void add_logs(Command& root);
void add_manual(Command& root);
void add_node(Command& root);
void add_profile(Command& root);
void add_profile_show(Command& parent);
void add_profile_upload(Command& parent);
void add_record(Command& root);
void add_run(Command& root);
void add_show(Command& root);
void add_bisect(Command& root);
void add_tune(Command& root);

}  // namespace pgoloop::cli
