// A metric that Stan lacks: diagonal, plus a few orthonormal directions that are much wider or
// narrower than the rest. The warm-up estimates it. It is linear, so its Jacobian is constant.
vector unwhiten(vector white, data vector spread, data matrix directions, data vector stretch) {
  vector[rows(white)] x = white;
  for (r in 1 : rows(stretch)) {
    x += directions[ : , r] * (stretch[r] * dot_product(directions[ : , r], x));
  }
  return spread .* x;
}
