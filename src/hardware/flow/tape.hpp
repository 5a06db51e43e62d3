#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"
#include "hardware/capture/piece.hpp"
#include "hardware/code/context.hpp"
#include "hardware/isa/instruction.hpp"
#include "model/batch.hpp"

namespace tracebraid::coresight {

/// Why some of a program's way is not known.
enum class Break : std::uint8_t {
  trace_off,       ///< Filtered out, prohibited or switched off.
  debug,           ///< Halted by a debugger.
  overflow,        ///< The trace unit dropped packets.
  discarded,       ///< The trace unit left the way out, as with ETMv4's Q elements.
  buffer,          ///< The buffer says that its data does not go on from what came before.
  missing_memory,  ///< No image holds the code.
  wrong_image,     ///< The code cannot have made this trace.
  unknown_isa,
  unknown_return,   ///< To an address that was pushed where the way was not followed.
  paused,           ///< The operating system stopped the unit, and will start it anew.
  missing_address,  ///< An indirect branch was taken, and the trace goes on without its target.
  missing_handler,  ///< An exception was taken, and the trace goes on without saying where.
  contradiction,    ///< Two addresses in the trace cannot both be right, whatever the code is.
};

/// How much a core has done.
struct Work {
  std::uint64_t instructions;
  std::uint64_t cycles;

  Work operator+(Work more) const {
    return {instructions + more.instructions, cycles + more.cycles};
  }
};

/// The file offset of a step that comes from no packet in particular.
inline constexpr std::uint64_t no_offset = ~std::uint64_t{0};

/// One thing that a trace says, before it has a time or a place in a call stack.
struct Step {
  // clang-format off
  enum class Kind : std::uint8_t {
    //                    flag          number        address          other
    call,              //               callee        target           return address
    tail_call,         //               callee        target
    function_return,   //               returning     target           where it returns from
    jump,              // to an entry   target's      target
    resume,            //                             where
    range,             // taken         instructions  start            end
    unfollowed,        //                             waypoints        instructions
    exception,         // has address   number        return address   index in `names`
    exception_return,
    context,           //                                              index in `contexts`
    timestamp,         // is complete   clock changed value
    gap,               //               Break         address, if any  file offset
    damage,            // is only cut                 index in `names` file offset
    skipped,           //                             bytes            file offset
    event,             // at timestamp                                 index in `events`
    report,            // has a lag                   lag in cycles
    frequency,         //                             hertz
    progress,          //                             bytes            instructions
  };
  // clang-format on

  Kind kind;
  bool flag;
  Isa isa;  ///< Of a range.
  std::uint32_t number;
  std::uint64_t address;
  std::uint64_t other;
  Work work;  ///< Since the start of the tape.
};

/// The steps of a stretch of trace. It does not depend on the calls or the time before it, so
/// stretches can be decoded side by side.
struct Tape {
  Buffer<Step> steps;
  std::vector<Context> contexts;
  std::vector<std::string> names;
  Batch events;
  Work work{};                   ///< Of the whole tape.
  std::uint64_t bytes = 0;       ///< Of trace behind it.
  const Share* share = nullptr;  ///< That those are part of, in a buffer with fragments.
  bool begins_piece = false;
  /// Set if it was asked for, and `TapeReader::enter` gives the steps from this tape on.
  std::optional<PieceStart> entry;

  void clear() {
    steps.clear();
    contexts.clear();
    names.clear();
    events.clear();
    work = {};
    bytes = 0;
    share = nullptr;
    begins_piece = false;
    entry.reset();
  }
};

}  // namespace tracebraid::coresight
