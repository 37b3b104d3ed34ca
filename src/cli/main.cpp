#include "pgoloop/cli/commands.hpp"

int main(int argc, char** argv) {
  using namespace pgoloop::cli;
  return run_command_line({argv + 1, argv + argc}, [](Command& root) {
    add_doctor(root);
    add_init(root);
    add_run(root);
    add_list(root);
    add_show(root);
    add_logs(root);
    add_audit(root);
    add_coverage(root);
    add_inlines(root);
    add_compare(root);
    add_bisect(root);
    add_tune(root);
    add_label(root);
    add_archive(root);
    add_install(root);
    add_exec(root);
    add_record(root);
    add_await_all(root);
    add_node(root);
    add_profile(root);
    add_daemon(root);
    add_jobs(root);
    add_gc(root);
    add_manual(root);
  });
}
