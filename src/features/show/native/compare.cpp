// Measures how two arrays differ. ../verdict.ts interprets the result.
#include <math.h>

#include <cstring>
#include <mutex>

#include "job.h"

namespace icuda::display {
namespace {

constexpr size_t examples = 8;

// The tolerance for one field. A value is wrong if it is further than absolute + relative × |want| from `want`.
struct Tolerance {
  double relative, absolute;
  double epsilon, smallest;  // of the type in which units in the last place are counted; 0 for integers

  double ulpAt(double value) const {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits &= uint64_t(0x7ff) << 52;
    memcpy(&value, &bits, sizeof bits);
    return std::max(value * epsilon, smallest);
  }
};

// The largest error so far. A position is an element's index times the number of fields, plus the field's.
struct Largest {
  double error = 0;
  size_t position = 0;

  void offer(Largest other) {
    if (other.error > error || (other.error == error && other.position < position)) *this = other;
  }
  native::Record record() const { return native::Record().add("error", error).add("position", position); }
};

struct Tally {
  size_t count = 0;
  size_t last = 0;
  std::vector<double> first;  // sorted

  void add(size_t position) {
    count++;
    last = std::max(last, position);
    if (first.size() < examples || position < first.back()) remember(position);
  }
  void remember(double position) {
    auto place = first.begin();
    while (place != first.end() && *place < position) ++place;
    first.insert(place, position);
    if (first.size() > examples) first.pop_back();
  }
  void merge(const Tally& other) {
    count += other.count;
    last = std::max(last, other.last);
    for (double position : other.first) remember(position);
  }
  native::Record record() const { return native::Record().add("count", count).add("last", last).add("first", first); }
};

struct Differences {
  Tally differing, wrong;
  Largest absolute, relative, units;
  size_t wrongZeros = 0;
  size_t wrongNonFinite = 0;

  // Returns the mark of a tile: 0 if the values are the same, 1 if they are close, 2 if `got` is wrong.
  double add(double got, double want, double remainder, size_t position, const Tolerance& tolerance) {
    double error = fabs(got == want ? remainder : got - want + remainder);
    if (error == 0 || (isnan(got) && isnan(want))) return 0;
    differing.add(position);
    bool finite = isfinite(got) && isfinite(want);
    if (finite) {
      absolute.offer({error, position});
      if (want != 0) relative.offer({error / fabs(want), position});
      if (tolerance.epsilon > 0) units.offer({error / tolerance.ulpAt(want), position});
      if (error <= tolerance.absolute + tolerance.relative * fabs(want)) return 1;
    }
    wrong.add(position);
    wrongZeros += got == 0;
    wrongNonFinite += !isfinite(got);
    return 2;
  }

  void merge(const Differences& other) {
    differing.merge(other.differing);
    wrong.merge(other.wrong);
    absolute.offer(other.absolute);
    relative.offer(other.relative);
    units.offer(other.units);
    wrongZeros += other.wrongZeros;
    wrongNonFinite += other.wrongNonFinite;
  }

  native::Record record() const {
    native::Record record;
    record.add("differing", differing.record()).add("wrong", wrong.record());
    record.add("absolute", absolute.record()).add("relative", relative.record()).add("units", units.record());
    return record.add("wrongZeros", wrongZeros).add("wrongNonFinite", wrongNonFinite);
  }
};

// One field of some elements. Remainders keep 64-bit integers exact.
struct Block {
  double values[blockSize];
  double remainders[blockSize];

  Block(const Chunk& chunk, size_t fieldIndex, size_t index, size_t count) {
    const Field& field = chunk.view->fields[fieldIndex];
    chunk.load(field.load, field.offset, index, count, values);
    if (field.remainder)
      chunk.load(field.remainder, field.offset, index, count, remainders);
    else
      memset(remainders, 0, count * sizeof(double));
  }

  bool equals(const Block& other, size_t count) const {
    size_t bytes = count * sizeof(double);
    return memcmp(values, other.values, bytes) == 0 && memcmp(remainders, other.remainders, bytes) == 0;
  }
};

}  // namespace

Answer compare(ArgumentReader& words) {
  View gotView(words), wantView(words);
  Tiling tiling(words, gotView);
  std::vector<Tolerance> tolerance;
  while (!words.done()) tolerance.push_back({words.real(), words.real(), words.real(), words.real()});

  Differences all;
  std::vector<double> marks(tiling.count());
  std::mutex merging;
  scan({&gotView, &wantView}, [&](const std::vector<Chunk>& chunks, size_t first, size_t end) {
    auto touched = tiling.touched(first, end);
    std::vector<double> partMarks(touched.second - touched.first);
    Differences part;
    for (size_t index = first; index < end; index += blockSize) {
      size_t count = std::min(blockSize, end - index);
      for (size_t f = 0; f < tolerance.size(); f++) {
        Block got(chunks[0], f, index, count), want(chunks[1], f, index, count);
        if (got.equals(want, count)) continue;
        tiling.walk(index, count, [&](size_t tile, size_t offset, size_t length) {
          double mark = partMarks[tile - touched.first];
          for (size_t i = offset; i < offset + length; i++) {
            double remainder = got.remainders[i] - want.remainders[i];
            size_t position = (index + i) * tolerance.size() + f;
            mark = std::max(mark, part.add(got.values[i], want.values[i], remainder, position, tolerance[f]));
          }
          partMarks[tile - touched.first] = mark;
        });
      }
    }
    std::lock_guard lock(merging);
    all.merge(part);
    for (size_t t = touched.first; t < touched.second; t++) marks[t] = std::max(marks[t], partMarks[t - touched.first]);
  });
  return {all.record(), marks};
}

}  // namespace icuda::display
