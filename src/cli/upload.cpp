// profile upload and profile register.
#include "upload.hpp"

#include <fmt/core.h>

#include "pgoloop/cli/commands.hpp"
#include "pgoloop/workflows/uploads.hpp"

namespace pgoloop::cli {

void UploadFlags::declare(Command& command, const std::string& url_flag) {
  command.option(url_flag, "URL", url, "The daemon to send the samples to");
  command.option("--token-file", "FILE", token_file, "Its token (default: $PGOLOOP_TOKEN)");
  command.option("--retries", "N", retries, "How often to try again if it cannot be reached (default: 5)");
}

daemon::Remote UploadFlags::remote() const {
  if (url.empty()) throw bad_input("no daemon was named", "add --to URL");
  if (!token_file.empty()) require_input_file(token_file, "the token file", 4096);
  const std::string token(
      trim(token_file.empty() ? environment_value("PGOLOOP_TOKEN") : read_file(token_file)));
  if (token.empty() || printable(token) != token) {
    throw bad_input("an upload needs the daemon's token, on one line",
                    "set PGOLOOP_TOKEN, or give --token-file; 'pgoloop daemon status' names the file there");
  }
  return {url, token, retries};
}

Outcome UploadFlags::send(const fs::path& trace) const {
  const workflows::Receipt receipt =
      daemon::upload(remote(), trace, [](const std::string& why) { say("note: " + why); });
  return {Document::of(receipt),
          fmt::format("{} {}.\n", receipt.duplicate ? "The daemon already had these" : "Uploaded",
                      receipt.density ? profile::Density{receipt.samples, *receipt.density}.describe()
                                      : counted(receipt.samples, "sample"))};
}

void add_profile_upload(Command& parent) {
  struct Arguments {
    std::string file;
    UploadFlags upload;
    bool ignore_stacks = false;
  };
  const auto arguments = std::make_shared<Arguments>();
  Command upload = parent.subcommand("upload", "Send recorded samples to a daemon",
                                     "pgoloop profile upload trace.zst --to https://pgo.example.com");
  upload.required("FILE", arguments->file, "A trace from 'pgoloop record'");
  arguments->upload.declare(upload, "--to");
  upload.on_run([arguments](const Globals&) {
    require_input_file(arguments->file, "the trace", UINTMAX_MAX);
    return arguments->upload.send(arguments->file);
  });

  Command twin = parent.subcommand("register", "Accept uploads for a binary that was built elsewhere",
                                   "pgoloop profile register unstripped/app");
  twin.required("FILE", arguments->file, "The executable or library, from before stripping");
  twin.flag("--ignore-stacks", arguments->ignore_stacks, "It was built without frame pointers");
  twin.on_run([arguments](const Globals& globals) {
    const store::KnownBinary binary = workflows::register_binary(
        globals.store, arguments->file,
        arguments->ignore_stacks ? workflows::FramePointers::Omitted : workflows::FramePointers::Kept);
    return Outcome{{{"build_id", binary.build_id}, {"name", binary.name}},
                   fmt::format("Registered {} (build id {}).\n", binary.name, binary.build_id)};
  });
}

}  // namespace pgoloop::cli
