// Adds the last entry to the log density and returns the others.
vector unpack_jacobian(vector packed) {
  jacobian += packed[rows(packed)];
  return head(packed, rows(packed) - 1);
}

vector centre(vector x, data vector member) {
  return x - dot_product(x, member) / sum(member);
}

// The lognormal density with mean 1, up to a constant, as a density of the logarithm.
real log_unit_lognormal_lpdf(vector log_x, data real sd) {
  return normal_lupdf(log_x | -square(sd) / 2, sd);
}
