#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "base/workers.hpp"
#include "hardware/capture/unit_stream.hpp"
#include "hardware/unit.hpp"

// Turns a unit's bytes into tapes, on one thread or on several.
//
// A decoder that starts in the middle of a stream is soon in step with one that read it all,
// because trace units repeat their whole state at synchronisation points. So each piece begins with
// the last kilobytes of the piece before, and a worker decodes it with a fresh decoder. When the
// piece's turn comes, the state that this decoder had after the overlap is compared with the true
// one. If they are equal its tape is used, and otherwise the piece is decoded again. The steps are
// the same either way, and no protocol needs to know where it is safe to cut. A piece that
// passes this test is also an entry: a later run may begin there.

namespace tracebraid::coresight {

/// How many pieces may be decoded ahead of their turn, and by whom.
struct ReadAhead {
  Workers* workers = nullptr;
  unsigned pieces = 0;
};

class TapeReader {
public:
  TapeReader(const Unit& unit, Flow::Record record, ReadAhead read_ahead = {});

  /// Replaces `tape` by the next one. Returns false if there is none.
  bool read(Tape& tape);

  /// Gives tapes an `entry` where it can, from this position on and about so many bytes apart.
  void find_entries(std::uint64_t from, std::uint64_t spacing);
  /// Begins at an entry. Call it before `read`.
  void enter(const PieceStart& entry);

private:
  /// A piece, and a decoder at some place in it.
  struct Lane {
    Lane(const Unit& unit, Flow::Record record)
        : flow(unit.memory, unit.traits.flow, record, unit.hosting ? &*unit.hosting : nullptr),
          marks_progress(unit.is_timed_by_shares) {}

    /// Decodes up to index `end` of the piece.
    void advance(Tape& onto, std::size_t end);
    void warm_up(const Unit& unit);
    void run_ahead(const Unit& unit);

    Piece piece;
    Flow flow;
    bool marks_progress;
    std::unique_ptr<PacketReader> reader;
    std::size_t at = 0;    ///< The index of the first byte that is not decoded.
    std::size_t seen = 0;  ///< The bytes from `at` to here are part of a packet.

    // Of a run ahead: its steps, and its state where they start.
    Tape tape;
    std::unique_ptr<PacketReader> first_reader;
    Flow::State first_state;
    std::size_t first_at = 0;
    Job job;
  };

  void queue_pieces();
  bool take_piece(Tape& tape);
  bool is_entry(Lane& next, std::size_t at, bool ran_ahead, bool is_hit);
  void end_piece(Tape& tape);

  const Unit& unit_;
  Flow::Record record_;
  ReadAhead read_ahead_;
  UnitStream stream_;
  std::unique_ptr<Lane> lane_;
  std::deque<std::unique_ptr<Lane>> queue_;
  std::vector<std::unique_ptr<Lane>> idle_;
  bool is_in_piece_ = false;
  unsigned misses_ = 0;  ///< Runs ahead in a row that were of no use.
  std::uint64_t next_entry_ = ~std::uint64_t{0};
  std::uint64_t entry_spacing_ = 0;
};

}  // namespace tracebraid::coresight
