#include <barecuda/error.hpp>
#include <barecuda/version.hpp>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "cli/command.hpp"

namespace barecuda::cli {
namespace {

CLI::Option* declare(CLI::App& app, const Parameter& parameter) {
  return std::visit(
      [&]<class T>(T* target) {
        if constexpr (std::is_same_v<T, bool>) {
          return app.add_flag(parameter.name, *target, parameter.help);
        } else if constexpr (std::is_same_v<T, std::filesystem::path>) {
          // CLI11 would read a path with operator>>, which stops at a space.
          const auto store = [target](const std::string& text) { *target = text; };
          return app.add_option_function<std::string>(parameter.name, store, parameter.help)
              ->type_name("PATH");
        } else {
          return app.add_option(parameter.name, *target, parameter.help);
        }
      },
      parameter.target);
}

void declare(CLI::App& app, const Command& command, const Command*& chosen) {
  for (const Parameter& parameter : command.parameters) {
    CLI::Option* option = declare(app, parameter)->required(parameter.required);
    if (!parameter.choices.empty()) option->transform(CLI::IsMember(parameter.choices, CLI::ignore_case));
    if (!parameter.excludes.empty()) option->excludes(parameter.excludes);
    if (!parameter.needs.empty()) option->needs(parameter.needs);
  }
  for (const Command& sub : command.subcommands)
    declare(*app.add_subcommand(sub.name, sub.help), sub, chosen);
  if (command.subcommands.empty()) {
    app.callback([&] { chosen = &command; });
  } else {
    app.require_subcommand(1);
  }
}

Exit exit_for(const Error& error) {
  const ErrorKind kind = error.kind();
  const bool unusable = kind == ErrorKind::broken_driver || kind == ErrorKind::driver_too_old ||
                        kind == ErrorKind::unsupported_device;
  return error.is_device_unavailable() || unusable ? Exit::no_gpu : Exit::failed;
}

Exit run_chosen(const Command& root, int argc, const char* const* argv) {
  CLI::App app(root.help, root.name);
  app.allow_windows_style_options(false);  // A word that starts with a slash is a path on every system.
  app.set_version_flag("--version", root.name + ' ' + std::string(version()));
  const Command* chosen = nullptr;
  declare(app, root, chosen);
  try {
    app.parse(argc, argv);
    return chosen->run();
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? Exit::fine : Exit::bad_usage;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "%s: %s\n", root.name.c_str(), error.what());
    const auto* ours = dynamic_cast<const Error*>(&error);
    return ours != nullptr ? exit_for(*ours) : Exit::failed;
  }
}

}  // namespace

Exit dispatch(const Command& root, int argc, const char* const* argv) {
  const Exit exit = run_chosen(root, argc, argv);
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return exit;
  std::fprintf(stderr, "%s: the output could not be written; is the disk full?\n", root.name.c_str());
  return exit == Exit::fine ? Exit::failed : exit;
}

}  // namespace barecuda::cli
