// Small pieces of the model. `part` and `flat` return plain vectors, where Stan's own segment and
// to_vector return expressions that would have each function they meet compiled again.

vector part(vector x, int first, int length) {
  vector[length] result = segment(x, length > 0 ? first : 1, length);
  return result;
}

vector flat(matrix x) {
  vector[num_elements(x)] result = to_vector(x);
  return result;
}

// Adds the last entry to the log density and returns the others.
vector unpack_jacobian(vector packed) {
  jacobian += packed[rows(packed)];
  return part(packed, 1, rows(packed) - 1);
}

real member_sum(matrix x, int column, data vector member) {
  real total = 0;
  for (j in 1 : rows(x)) {
    total = fma(member[j], x[j, column], total);
  }
  return total;
}

// Both densities are up to a constant.
real zero_normal_lpdf(vector x, data real sd) {
  return -dot_self(x) / (2 * square(sd));
}

// The lognormal with mean 1, as a density of log x.
real unit_lognormal_on_log_lpdf(vector x, data real sd) {
  vector[rows(x)] centred;
  for (n in 1 : rows(x)) {
    centred[n] = log(x[n]) + square(sd) / 2;
  }
  return -dot_self(centred) / (2 * square(sd));
}
