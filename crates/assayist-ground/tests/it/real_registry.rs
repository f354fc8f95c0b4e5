//! A real pypiserver on loopback, with its fallback to another index switched off.

use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use assayist_core::Language::Python;
use assayist_ground::{Kind, Options, Reference, Resolver, Status};

use crate::mock::zip_of;

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

#[test]
#[ignore = "needs pypi-server on the PATH; see .ci/install-registry"]
fn pypiserver_tells_packages_versions_and_members() {
    let (packages, cache) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let wheel = zip_of("", &[("zq_kit/__init__.py", b"def real(): ...\n")]);
    std::fs::write(packages.path().join("zq_kit-1.2-py3-none-any.whl"), wheel).unwrap();
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let mut command = Command::new("pypi-server");
    command.args(["run", "--disable-fallback", "--interface", "127.0.0.1", "--port", &address.port().to_string()]);
    let mut server =
        Server(command.arg(packages.path()).stdout(Stdio::null()).spawn().expect("pypi-server is on the PATH"));
    while TcpStream::connect(address).is_err() {
        assert!(server.0.try_wait().unwrap().is_none(), "pypi-server ended");
        std::thread::sleep(Duration::from_millis(100));
    }

    let options = Options { online: false, registry: vec![format!("pypi=http://{address}/simple").parse().unwrap()] };
    let resolver = Resolver::with_cache(&options, cache.path());
    let pairs = [
        (Kind::Package, "Zq.Kit", "zq-unreal"),
        (Kind::Module, "zq_kit", "zq_unreal"),
        (Kind::Member, "zq_kit.real", "zq_kit.unreal"),
        (Kind::Version, "1.2.0", "1.3"),
    ];
    for (kind, present, absent) in pairs {
        let within = (kind != Kind::Package).then(|| "zq-kit".to_owned());
        let status = |name: &str| {
            resolver.resolve(&Reference { within: within.clone(), ..Reference::named(kind, Python, name) }).status
        };
        assert_eq!((status(present), status(absent)), (Status::Exists, Status::Absent), "{kind}");
    }
    assert_eq!(resolver.problems(), [""; 0]);
}
