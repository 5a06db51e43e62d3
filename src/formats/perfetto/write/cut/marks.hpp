#pragma once

#include <cstdint>
#include <vector>

#include "formats/perfetto/read/state/walker.hpp"
#include "formats/perfetto/write/cut/reach.hpp"
#include "formats/perfetto/write/relay.hpp"

namespace tracebraid::perfetto::relay {

/// An event whose effect lasts, and so matters to a window that it is not in.
struct Mark {
  enum class Kind : std::uint8_t {
    begin,
    end,
    whole_slice,  ///< `link` is its end.
    value,        ///< Holds until the next with its key.
    forget,       ///< Ends the value with its key.
    step,         ///< Adds to those before that have its key and its `link`.
    task_switch,
    overflow,  ///< The buffer of `stream` lost events before this time.
    // Binder, whose `link` is the transaction and whose key is the thread.
    call,
    one_way_call,
    reply,
    delivery,
  };

  Time time;
  Item item;
  Kind kind;
  std::uint64_t key;
  std::uint64_t link = 0;
  std::uint32_t stream = 0;  ///< Of a kernel event.
  std::uint32_t tid = 0;     ///< Of one that acts on a thread's stack of atrace and binder slices.
};

/// Adds those of the walker's packet.
void add_marks(reader::Walker& walker, Retimer& retime, std::vector<Mark>& marks);
/// The part of that for packets that have no events.
void add_payload_marks(reader::Walker& walker, Retimer& retime, std::vector<Mark>& marks);

}  // namespace tracebraid::perfetto::relay
