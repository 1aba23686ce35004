#include "model/block.h"

#include <cmath>
#include <limits>

#include "base/arithmetic.h"

namespace podplan::model {

double Matrix::ParamsOnRank(int ranks) const {
  if (cut == Cut::kWhole) return params();
  return heads > 0 ? params() * CeilDiv(heads, ranks) / heads : params() / ranks;
}

bool Matrix::SplitsGroup(int ranks) const {
  if (cut == Cut::kWhole || ranks == 1 || format.group == 0) return false;
  // Where a KV head outgrows a block without filling whole ones, as in MiMo, the checkpoint scales each head apart.
  if (heads > 0 && out / heads >= format.rows) return false;
  const double whole = cut == Cut::kInputs ? in : out;
  const double slice = whole * ParamsOnRank(ranks) / params();
  return slice < whole && std::fmod(slice, cut == Cut::kInputs ? format.group : format.rows) != 0;
}

Bytes Scan::EntryBytes(NumberFormat kv, int tp) const {
  const NumberFormat number = format.value_or(kv);
  const Bytes extra = number == NumberFormat::kFp8 ? fp8_extra : Bytes();
  return (BytesPerValue(number) * entry_width + extra) * CeilDiv(kv_heads, tp);
}

double Scan::Reach() const {
  if (top_k > 0) return 1.0 * top_k * stride;
  return window > 0 ? window : std::numeric_limits<double>::infinity();
}

// The count climbs to the reach and then stays level, so a triangle is missing from the rectangle.
double Scan::MeanAttended(double length) const {
  const double most = std::min(length, Reach());
  return (most - most * most / (2 * std::max(1.0, length))) / stride;
}

int Block::Size(std::string_view key) const {
  const auto found = std::ranges::find(dimensions, key, &Dimension::key);
  return found == dimensions.end() ? 0 : found->value;
}

double Block::Params(Use use) const {
  double params = 0;
  for (const Matrix& matrix : matrices) {
    if (matrix.use == use) params += matrix.params();
  }
  return params;
}

double Block::HeldParams(const Matrix& matrix) const {
  return matrix.params() * (routing && matrix.use == Use::kExpert ? routing->experts : 1);
}

double Block::ActiveParams() const {
  return Params(Use::kDense) + (routing ? routing->per_token * Params(Use::kExpert) : 0);
}

bool Block::Reduces() const {
  return std::ranges::any_of(matrices, [](const Matrix& m) { return m.cut == Cut::kInputs && m.use == Use::kDense; });
}

bool Block::operator==(const Block& other) const {
  return kind == other.kind && dimensions == other.dimensions &&
         std::ranges::equal(matrices, other.matrices, {}, &Matrix::format, &Matrix::format);
}

}  // namespace podplan::model
