#include "console.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <utility>

namespace tracebraid::cli {
namespace {

// Not std::cerr, which would flush standard output from a worker's thread.
void put(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

}  // namespace

bool is_terminal(int descriptor) { return isatty(descriptor) != 0; }

bool wants_colour(int descriptor) {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return is_terminal(descriptor) && (no_colour == nullptr || *no_colour == '\0') &&
         (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void Console::show(const std::vector<Problem>& problems) {
  end_progress();
  for (const Problem& problem : problems) {
    if (const std::string line = to_string(problem); shown_.insert(line).second) {
      const bool is_note = problem.severity == Severity::note;
      show_line(is_note ? "note" : "warning", is_note ? "\x1b[1;36m" : "\x1b[1;33m",
                line + " [" + problem.code + "]");
    }
  }
}

void Console::show_error(std::string_view message) {
  end_progress();
  show_line("error", "\x1b[1;31m", message);
}

void Console::show_line(std::string_view label, std::string_view colour, std::string_view message) {
  const bool coloured = wants_colour(STDERR_FILENO);
  std::string line = "tracebraid: ";
  line.append(coloured ? colour : "")
      .append(label)
      .append(coloured ? ":\x1b[0m " : ": ")
      .append(message);
  put(line + "\n");
}

void Console::show_progress(double share) {
  constexpr std::size_t width = 30;
  const std::scoped_lock lock(progress_mutex_);
  if (const auto now = Clock::now(); now >= next_drawing_) {
    next_drawing_ = now + std::chrono::milliseconds(100);
    std::string bar(static_cast<std::size_t>(share * width), '#');
    bar.resize(width, '.');
    put("\r[" + bar + "] " + std::to_string(static_cast<int>(share * 100)) + "%\x1b[K");
    bar_is_drawn_ = true;
  }
}

void Console::end_progress() {
  const std::scoped_lock lock(progress_mutex_);
  if (std::exchange(bar_is_drawn_, false)) {
    put("\r\x1b[K");
  }
}

}  // namespace tracebraid::cli
