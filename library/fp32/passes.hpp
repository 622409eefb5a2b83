/// @file
/// The passes over memory that turn chapter 07's product into a linear layer. Their operands have
/// been checked by the caller.
#pragma once

#include "common/core/epilogue.hpp"

namespace ladder::fp32 {

/// Writes the transpose of `from` to `to`.
Status transpose(const Matrix<const float>& from, const Matrix<float>& to, const Context& context);

/// Writes the epilogue's result for this product to `c`. Without a gate, `product` may be `c`.
Status apply(const Epilogue<float>& epilogue, const Matrix<const float>& product,
             const Matrix<float>& c, const Context& context);

}  // namespace ladder::fp32
