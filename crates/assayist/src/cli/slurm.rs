//! The `--slurm` flags of `run`.

use anyhow::{Result, ensure};

use super::Exit;
use super::ending::summarise;
use super::invocation::{has_credentials, job_command, same_command};
use assayist_studies::calling::{Caller, Confinement};
use assayist_studies::cluster::merge;
use assayist_studies::cluster::slurm::Layout;
use assayist_studies::interrupt;
use assayist_studies::run::{Run, RunOptions};
use assayist_studies::settings::Settings;

#[derive(clap::Args)]
#[group(id = "cluster")]
pub struct Args {
    /// Submit the run to Slurm as a job array, and wait for it
    #[arg(long, conflicts_with = "shard")]
    pub slurm: bool,
    /// The number of shards
    #[arg(long, value_name = "N", default_value_t = 8, requires = "slurm", value_parser = clap::value_parser!(u16).range(1..))]
    shards: u16,
    /// An option for sbatch, such as --sbatch=--time=4:00:00; may be repeated
    #[arg(long, value_name = "OPTION", requires = "slurm", allow_hyphen_values = true)]
    sbatch: Vec<String>,
    #[arg(long, hide = true, requires = "slurm")]
    slurm_step: Option<Step>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Step {
    Shard,
    Merge,
}

pub fn run(args: &Args, settings: Settings, options: RunOptions) -> Result<Exit> {
    let (dir, identity) = Run::locate(&settings, &options)?;
    let layout = Layout { dir, shards: args.shards.into() };
    match args.slurm_step {
        Some(Step::Shard) => {
            let shard = layout.own_shard()?;
            let default_folder = options.out.is_none().then(|| layout.dir.clone());
            let options = RunOptions {
                out: Some(layout.shard_dir(shard.index())),
                default_folder,
                shard: Some(shard),
                ..options
            };
            let exit = super::run::carry_out(settings, &options)?;
            if exit == Exit::Done {
                layout.mark_finished(shard, &identity)?;
            }
            Ok(exit)
        }
        Some(Step::Merge) => summarise(merge(&layout.started(), &layout.dir, None)?),
        None => {
            ensure!(
                !has_credentials(),
                "a URL's credentials or query would be in the job script: name that model in a study file"
            );
            ensure!(!settings.cache, "the reply cache is one SQLite file, which nodes cannot share: leave out --cache");
            Caller::check_models(
                &settings,
                &Confinement { allow_unsafe: options.allow_unsafe, ..Confinement::default() },
            )?;
            let jobs = layout.submit(&identity, &job_command()?, &args.sbatch)?;
            interrupt::catch()?;
            layout.wait(&jobs, &identity)?;
            if interrupt::requested() {
                say!(
                    "The jobs go on; `{}` stops them. To wait for them again{}",
                    jobs.cancel_command(),
                    same_command()
                );
                return Ok(Exit::Interrupted);
            }
            let unfinished = layout.unfinished(&identity);
            // The merge job may have been cancelled too; doing it again here changes nothing if it was not.
            let exit = match layout.started() {
                started if started.is_empty() => Exit::Incomplete,
                started => summarise(merge(&started, &layout.dir, None)?)?,
            };
            if unfinished.is_empty() {
                return Ok(exit);
            }
            let advice = match settings.max_cost {
                Some(_) => "The same command submits only those; raise --max-cost if it stopped them.".to_owned(),
                None => format!("To submit only those{}", same_command()),
            };
            say!("Shards {unfinished:?} are unfinished; their logs are in {}. {advice}", layout.logs().display());
            Ok(Exit::Incomplete)
        }
    }
}
