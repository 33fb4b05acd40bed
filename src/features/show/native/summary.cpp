// Reduces each field of an array to statistics, a histogram and the tiles of a picture.
#include <mutex>

#include "job.h"
#include "statistics.h"

namespace icuda::display {
namespace {

struct Totals {
  Moments moments;
  Histogram histogram;
  size_t nans = 0;
  size_t infinities = 0;
  size_t firstNan = SIZE_MAX;
  size_t firstInfinity = SIZE_MAX;

  // Overwrites `values`.
  Moments add(double* values, size_t count, size_t index) {
    Moments block;
    if (!measure(values, count, &block)) measure(values, keepFinite(values, count, index), &block);
    if (block.count > 0) histogram.add(values, block.count, block.min, block.max);
    moments.merge(block);
    return block;
  }

  size_t keepFinite(double* values, size_t count, size_t index) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
      if (__builtin_isfinite(values[i])) {
        values[kept++] = values[i];
      } else if (__builtin_isnan(values[i])) {
        if (nans++ == 0) firstNan = index + i;
      } else {
        if (infinities++ == 0) firstInfinity = index + i;
      }
    }
    return kept;
  }

  void merge(const Totals& other) {
    moments.merge(other.moments);
    histogram.merge(other.histogram);
    nans += other.nans;
    infinities += other.infinities;
    firstNan = std::min(firstNan, other.firstNan);
    firstInfinity = std::min(firstInfinity, other.firstInfinity);
  }

  native::Record record() const {
    std::vector<double> bins;
    for (size_t bin = 0; bin < Histogram::size; bin++) bins.push_back(histogram.count(bin));
    native::Record record;
    record.add("finite", moments.count).add("zeros", moments.zeros).add("nans", nans).add("infinities", infinities);
    record.add("min", moments.min).add("max", moments.max).add("mean", double(moments.mean));
    record.add("deviation", double(__builtin_sqrtl(std::max(moments.squares, 0.0L) / moments.count)));
    if (nans) record.add("firstNan", firstNan);
    if (infinities) record.add("firstInfinity", firstInfinity);
    return record.add("binStart", histogram.start()).add("binWidth", histogram.width()).add("bins", bins);
  }
};

// One tile of a line plot, over its finite values. A tile of a heat map is just a sum.
struct Envelope {
  double sum = 0, count = 0, min = infinity, max = -infinity;

  void operator+=(const Envelope& other) {
    *this = {sum + other.sum, count + other.count, std::min(min, other.min), std::max(max, other.max)};
  }
};

void addBlock(const Tiling& tiling, double* values, size_t index, size_t count, Totals& totals, double* tiles,
              size_t firstTile) {
  tiling.walk(index, count, [&](size_t tile, size_t offset, size_t length) {
    using Pair = double __attribute__((vector_size(16), aligned(8)));
    const double *value = values + offset, *end = value + length;
    Pair even = {}, odd = {};
    for (; end - value >= 4; value += 4) {
      even += *reinterpret_cast<const Pair*>(value);
      odd += *reinterpret_cast<const Pair*>(value + 2);
    }
    double sum = (even + odd)[0] + (even + odd)[1];
    while (value < end) sum += *value++;
    tiles[tile - firstTile] += sum;
  });
  totals.add(values, count, index);
}

void addBlock(const Tiling& tiling, double* values, size_t index, size_t count, Totals& totals, Envelope* tiles,
              size_t firstTile) {
  tiling.walk(index, count, [&](size_t tile, size_t offset, size_t length) {
    Moments run = totals.add(values + offset, length, index + offset);
    tiles[tile - firstTile] += {double(run.mean * run.count), double(run.count), run.min, run.max};
  });
}

template <class Tile>
Answer summarizeInto(const View& view, const Tiling& tiling) {
  std::vector<Totals> totals(view.fields.size());
  std::vector<Tile> tiles(view.fields.size() * tiling.count());
  std::mutex merging;
  scan({&view}, [&](const std::vector<Chunk>& chunks, size_t first, size_t end) {
    auto [firstTile, endTile] = tiling.touched(first, end);
    for (size_t f = 0; f < view.fields.size(); f++) {
      Totals part;
      std::vector<Tile> partTiles(endTile - firstTile);
      alignas(32) double values[blockSize];
      for (size_t index = first; index < end; index += blockSize) {
        size_t count = std::min(blockSize, end - index);
        chunks[0].load(view.fields[f].load, view.fields[f].offset, index, count, values);
        addBlock(tiling, values, index, count, part, partTiles.data(), firstTile);
      }
      std::lock_guard lock(merging);
      totals[f].merge(part);
      for (size_t t = firstTile; t < endTile; t++) tiles[f * tiling.count() + t] += partTiles[t - firstTile];
    }
  });

  std::vector<native::Record> fields;
  for (const Totals& field : totals) fields.push_back(field.record());
  auto numbers = reinterpret_cast<const double*>(tiles.data());
  return {native::Record().add("fields", fields), {numbers, numbers + tiles.size() * sizeof(Tile) / sizeof(double)}};
}

}  // namespace

Answer summarize(ArgumentReader& words) {
  View view(words);
  Tiling tiling(words, view);
  return words.text() == "envelopes" ? summarizeInto<Envelope>(view, tiling) : summarizeInto<double>(view, tiling);
}

}  // namespace icuda::display
