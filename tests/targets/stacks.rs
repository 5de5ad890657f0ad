// A Rust program that comes to rest in a method.
mod shop {
    pub struct Basket;

    impl Basket {
        #[inline(never)]
        pub fn total(&self) {
            println!("ready");
            std::thread::sleep(std::time::Duration::from_secs(1000)); // line: total
            println!("woken");
        }
    }
}

fn main() {
    shop::Basket.total();
    println!("done");
}
