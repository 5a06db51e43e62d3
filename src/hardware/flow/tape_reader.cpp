#include "hardware/flow/tape_reader.hpp"

#include <algorithm>
#include <utility>

namespace tracebraid::coresight {
namespace {

/// Small enough for a tape to stay in the processor's cache until it is read.
constexpr std::size_t slice_size = 2048;
constexpr std::size_t most_steps_ahead = 200'000;
constexpr unsigned most_misses = 4;

// What a reader leaves unread comes again in the overlap.
static_assert(PacketReader::longest_packet <= UnitStream::overlap);

}  // namespace

void TapeReader::Lane::advance(Tape& onto, std::size_t end) {
  const Bytes bytes(piece.bytes.data() + at, end - at);
  const bool is_last = end == piece.bytes.size() && piece.end != Piece::End::more;
  flow.begin_tape(onto, piece);
  const std::size_t mark = onto.steps.size();
  if (marks_progress) {
    onto.steps.push_back({.kind = Step::Kind::progress, .work = onto.work});
  }
  const std::size_t taken = is_last ? reader->read_last(bytes) : reader->read(bytes);
  flow.end_tape();
  if (marks_progress) {
    onto.steps[mark].address = taken;
    onto.steps[mark].other = onto.work.instructions - onto.steps[mark].work.instructions;
  }
  onto.bytes += taken;
  at += taken;
  seen = end;
}

void TapeReader::Lane::warm_up(const Unit& unit) {
  flow.reset();
  reader = unit.protocol->decoder(unit.settings, flow);
  for (at = seen = 0; seen < piece.overlap; tape.clear()) {
    advance(tape, std::min(seen + slice_size, piece.overlap));
  }
}

void TapeReader::Lane::run_ahead(const Unit& unit) {
  // A reader cannot be copied, so the one to compare by is made by warming up twice.
  tape.clear();
  warm_up(unit);
  first_reader = std::move(reader);
  warm_up(unit);
  first_state = flow.state();
  first_at = at;
  while (seen < piece.bytes.size() && tape.steps.size() < most_steps_ahead) {
    advance(tape, std::min(seen + slice_size, piece.bytes.size()));
  }
}

TapeReader::TapeReader(const Unit& unit, Flow::Record record, ReadAhead read_ahead)
    : unit_(unit),
      record_(record),
      read_ahead_(read_ahead),
      stream_(*unit.buffer, unit.traits.trace_id, unit.shares),
      lane_(std::make_unique<Lane>(unit, record)) {}

bool TapeReader::read(Tape& tape) {
  tape.clear();
  if (!is_in_piece_) {
    return take_piece(tape);
  }
  const std::size_t size = lane_->piece.bytes.size();
  if (lane_->seen < size) {
    lane_->advance(tape, std::min(lane_->seen + slice_size, size));
  } else {
    end_piece(tape);
  }
  return true;
}

void TapeReader::queue_pieces() {
  while (queue_.size() <= read_ahead_.pieces) {
    if (idle_.empty()) {
      idle_.push_back(std::make_unique<Lane>(unit_, record_));
    }
    Lane& lane = *idle_.back();
    if (!stream_.read(lane.piece)) {
      return;
    }
    lane.job = {};
    if (read_ahead_.pieces != 0 && misses_ < most_misses && lane.piece.overlap != 0 &&
        lane.piece.end == Piece::End::more) {
      lane.job = read_ahead_.workers->start([&lane, &unit = unit_] { lane.run_ahead(unit); });
    }
    queue_.push_back(std::move(idle_.back()));
    idle_.pop_back();
  }
}

bool TapeReader::take_piece(Tape& tape) {
  queue_pieces();
  if (queue_.empty()) {
    return false;
  }
  Lane& next = *idle_.emplace_back(std::move(queue_.front()));
  queue_.pop_front();
  is_in_piece_ = true;

  const std::size_t unread = lane_->piece.bytes.size() - lane_->at;
  const std::size_t at = next.piece.overlap - std::min(unread, next.piece.overlap);
  const bool ran_ahead = next.job.started();
  bool is_hit = false;
  if (ran_ahead) {
    next.job.wait();
    is_hit = next.first_at == at && next.first_state == lane_->flow.state() &&
             lane_->reader->same_state(*next.first_reader);
    misses_ = is_hit ? 0 : misses_ + 1;
  }
  if (is_hit) {
    std::swap(tape, next.tape);
  }
  tape.begins_piece = true;
  tape.entry =
      is_entry(next, at, ran_ahead, is_hit) ? std::optional(next.piece.previous) : std::nullopt;
  if (is_hit) {
    std::swap(lane_, idle_.back());
    return true;
  }
  std::swap(lane_->piece, next.piece);
  lane_->at = at;
  lane_->seen = lane_->piece.overlap;
  if (lane_->piece.overlap == 0) {
    lane_->reader = unit_.protocol->decoder(unit_.settings, lane_->flow);
  }
  return true;
}

bool TapeReader::is_entry(Lane& next, std::size_t at, bool ran_ahead, bool is_hit) {
  const Piece& piece = next.piece;
  if (piece.position < next_entry_ || piece.overlap == 0 || piece.end != Piece::End::more) {
    return false;
  }
  if (!ran_ahead) {
    next.tape.clear();
    next.warm_up(unit_);
    is_hit = next.at == at && next.flow.state() == lane_->flow.state() &&
             lane_->reader->same_state(*next.reader);
  }
  next_entry_ = piece.position + (is_hit ? entry_spacing_ : entry_spacing_ / 4);
  return is_hit;
}

void TapeReader::find_entries(std::uint64_t from, std::uint64_t spacing) {
  next_entry_ = from;
  entry_spacing_ = spacing;
}

void TapeReader::enter(const PieceStart& entry) {
  stream_.seek(entry);
  is_in_piece_ = stream_.read(lane_->piece);
  lane_->warm_up(unit_);
}

void TapeReader::end_piece(Tape& tape) {
  is_in_piece_ = false;
  const Piece& piece = lane_->piece;
  if (piece.end == Piece::End::more) {
    return;
  }
  if (piece.bytes.size() == piece.overlap) {
    lane_->advance(tape, piece.overlap);
  }
  Flow& flow = lane_->flow;
  flow.begin_tape(tape, piece);
  lane_->reader->finish();
  const Bytes rest(piece.bytes.data() + lane_->at, piece.bytes.size() - lane_->at);
  if (piece.end != Piece::End::last) {
    flow.gap(piece.end == Piece::End::paused ? Break::paused : Break::buffer);
    flow.set_context({});
  } else if (std::ranges::any_of(rest, [](std::uint8_t byte) { return byte != 0; })) {
    flow.unfinished(rest);
  }
  flow.end_tape();
}

}  // namespace tracebraid::coresight
