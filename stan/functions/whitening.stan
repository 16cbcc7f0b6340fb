// A metric that Stan lacks: diagonal, plus a few orthonormal directions that are much wider or
// narrower than the rest. The warm-up estimates it. It is linear, so its Jacobian is constant.

vector extra_along(vector white, data matrix directions, data vector stretch) {
  return stretch .* (directions' * white);
}

// n of the parameters, from `first` on.
vector unwhiten(vector white, vector along, data vector spread, data matrix directions, int first,
                int n) {
  vector[n] x = segment(white, first, n);
  for (r in 1 : rows(along)) {
    x += sub_col(directions, first, r, n) * along[r];
  }
  return segment(spread, first, n) .* x;
}
