pub trait Visit {
    fn visit(&self, rest: extern "C" fn());
}

struct Crate<T>(T);

impl<T> Visit for Crate<T> {
    fn visit(&self, rest: extern "C" fn()) {
        rest()
    }
}

#[no_mangle]
pub extern "C" fn enter(rest: extern "C" fn()) {
    Crate(Some(1u8)).visit(rest)
}
